"""Find whose hidden attributes a social graph gives away, and what stops it."""
