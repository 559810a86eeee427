"""Find whose hidden attributes a social graph gives away, and what stops it."""

from shieldgraph.runtime.errors import Refusal
from shieldgraph.workflow import Project, demo, me, run

__all__ = ["Project", "Refusal", "demo", "me", "run"]
