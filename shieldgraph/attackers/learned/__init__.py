"""Attackers that are fitted to the graph at hand."""
