"""Files and frames as people have them, turned into the model.

`parsers/` turns bytes into rows and cells. `guessing/` says what those mean. The modules here join the two.
"""
