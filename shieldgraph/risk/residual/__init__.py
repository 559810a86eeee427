"""The audit again after the steps: what each attacker still names, and the status of each user."""
