"""The attacker who knows that advice was followed."""
