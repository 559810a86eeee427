"""What a database holds, in figures. Nothing here needs NumPy, so `status` answers at once."""

import json
from typing import Any

from sqlite_utils import Database

from shieldgraph.errors import Refusal


def imported(db: Database) -> dict[str, Any] | None:
    row = db.execute("SELECT summary FROM imports").fetchone()
    return row and json.loads(row[0])


def source_marks(db: Database) -> list[str]:
    return json.loads(db.execute("SELECT sources FROM imports").fetchone()[0])


def add_source_marks(db: Database, marks: list[str]) -> None:
    db.execute("UPDATE imports SET sources = ?", [json.dumps(sorted({*source_marks(db), *marks}))])


def status(db: Database, number: int | None) -> dict[str, Any]:
    return {**(imported(db) or {}), "audit": audits(db), "runs": runs(db), "run": None, "residual": {}} | (
        run(db, number) or {}
    )


def key_of(db: Database, user: str) -> int:
    text = user.strip().encode(errors="replace").decode()
    row = db.execute("SELECT key FROM users WHERE id = ?", [text]).fetchone()
    if row is None:
        raise Refusal(f"There is no user {text!r} in the database.")
    return row[0]


def audits(db: Database) -> dict[str, dict[str, Any]]:
    rows = db.query("SELECT * FROM audits JOIN attributes ON key = attribute ORDER BY name")
    return {
        row["name"]: {
            **json.loads(row["summary"]),
            "settings": json.loads(row["settings"]),
            "outdated": bool(row["outdated"]),
        }
        for row in rows
    }


def runs(db: Database) -> list[dict[str, Any]]:
    return list(db.query("SELECT run, method FROM runs ORDER BY run"))


def run(db: Database, number: int | None) -> dict[str, Any] | None:
    """The run with this number, else the latest if there is one."""
    numbers = [each["run"] for each in runs(db)]
    if number is not None and number not in numbers:
        known = f"the runs are 1 to {numbers[-1]}" if numbers else "there are none yet"
        raise Refusal(f"There is no run {number}; {known}.")
    if not numbers:
        return None
    row = db.table("runs").get(number or numbers[-1])
    return {"run": row["run"], "method": row["method"], **json.loads(row["summary"]), "outdated": bool(row["outdated"])}
