"""Audit a small made-up network, advise its exposed users, and see what is left."""

import tempfile
from pathlib import Path

import shieldgraph

here = Path(__file__).parent
with tempfile.TemporaryDirectory() as folder:
    project = shieldgraph.Project(Path(folder) / "example.db")
    project.import_graph(here / "edges.csv", here / "users.csv")

    private = project.audit()["attributes"]["city"]["private"]
    print(f"{private['exposed']} of {private['users']} private users are exposed.")

    advice = project.recommend(budget=10)
    print(f"{advice['edits']} edits protect {advice['protected']} of {advice['advised']} users. The first few:")
    for step in project.table("edits").slice(0, 5).to_pylist():
        print(f"  {step['user']}: {step['action']} {step['friend']}")

    for attacker, share in advice["residual"]["city"]["named_share"].items():
        print(f"Afterwards, {attacker} names {share:.0%} of the advised.")
