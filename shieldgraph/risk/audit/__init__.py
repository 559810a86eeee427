"""What the attackers give away: calibrated exposure, and the residual after edits."""
