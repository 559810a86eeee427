"""What a file means, where it does not say. A guess is reported, and a doubt is `Ambiguous`."""
