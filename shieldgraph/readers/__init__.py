"""Files as people have them, turned into the model. What is ambiguous is refused, never guessed in silence."""
