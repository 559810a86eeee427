"""What a package may hold, whether it passes, and who can be recognised in it."""
