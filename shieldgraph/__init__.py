"""Find whose hidden attributes a social graph gives away, and what stops it."""

from shieldgraph.runtime.errors import Refusal
from shieldgraph.workflow import Project, demo, me, run
from shieldgraph.workflow.results import Result

__all__ = ["Project", "Refusal", "Result", "demo", "me", "run"]
