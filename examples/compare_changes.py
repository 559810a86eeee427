"""A platform's job: see which product change would help most, then advise, and unlist whom edits cannot protect."""

import tempfile
from pathlib import Path

import shieldgraph

here = Path(__file__).parent
with tempfile.TemporaryDirectory() as folder:
    project = shieldgraph.Project(Path(folder) / "example.db")
    project.import_graph(here / "edges.csv", here / "users.csv")

    for scenario in project.simulate()["scenarios"]:
        city = scenario["attributes"]["city"]
        print(f"{scenario['name']}: {city['accuracy']:.0%} are guessed, and {city['exposed']} exposed.")

    advice = project.recommend(fallback="unlist")
    print(f"{advice['unlisted']} of {advice['advised']} should unlist; then {advice['protected']} are protected.")
    print(project.table("advice")["text"][0])
