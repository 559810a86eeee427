"""The HTML page. Nothing here knows SQL."""
