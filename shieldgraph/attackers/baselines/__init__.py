"""The further attackers of Wang and Gong's experiments, run on request."""
