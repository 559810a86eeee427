"""What a public view says about each user, a file for each kind of evidence. Nothing here sees a private value."""
