"""Each format, as its own rules have it. Nothing here knows what a column means."""
