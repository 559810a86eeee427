"""Pictures, drawn with matplotlib for a page or a notebook."""
