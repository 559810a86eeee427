"""Tables and graphs into files."""
