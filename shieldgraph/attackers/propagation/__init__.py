"""Attackers that pass public values from friend to friend, all through one kernel."""
