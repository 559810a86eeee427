"""The attacker: one model over all the evidence, trained on other users and never on the one whom it scores."""
