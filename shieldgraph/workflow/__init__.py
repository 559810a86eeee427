"""The public API, which the command line calls. It joins the store to the computation.

Each call is one transaction and returns what its command prints with `--json`. Heavy modules are imported
inside the calls, so that `status` answers at once.
"""

from shieldgraph.workflow.jobs import demo, me, run
from shieldgraph.workflow.project import Project

__all__ = ["Project", "demo", "me", "run"]
