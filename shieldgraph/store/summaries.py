"""What a database holds, in figures. Nothing here needs NumPy, so `status` answers at once."""

import json
import secrets
from dataclasses import asdict, dataclass
from typing import Any, TypeVar

import cattrs
from sqlite_utils import Database

from shieldgraph.audit.summary import AuditSummary
from shieldgraph.readers.summary import ImportSummary
from shieldgraph.residual.summary import RunSummary
from shieldgraph.runtime.errors import Refusal

Stored = TypeVar("Stored")
LATEST_SNAPSHOT = "(SELECT max(key) FROM snapshot_rows)"


def to_text(record: Any) -> str:
    return json.dumps(asdict(record))


def from_text(kind: type[Stored], text: str, **columns: object) -> Stored:
    return cattrs.structure(json.loads(text) | columns, kind)


def has_graph(db: Database) -> bool:
    return db.table("snapshot_rows").count > 0


def imported(db: Database) -> ImportSummary:
    return from_text(
        ImportSummary, *db.execute(f"SELECT summary FROM snapshot_rows WHERE key = {LATEST_SNAPSHOT}").fetchone()
    )


def source_marks(db: Database) -> list[str]:
    return json.loads(db.execute("SELECT sources FROM imports").fetchone()[0])


def add_source_marks(db: Database, marks: list[str]) -> None:
    db.execute("UPDATE imports SET sources = ?", [json.dumps(sorted({*source_marks(db), *marks}))])


def secret(db: Database) -> bytes:
    """What pseudonyms are drawn from. It is made when first needed."""
    db.execute("UPDATE imports SET secret = ? WHERE secret IS NULL", [secrets.token_bytes(32)])
    return db.execute("SELECT secret FROM imports").fetchone()[0]


def key_of(db: Database, user: str) -> int:
    text = user.strip().encode(errors="replace").decode()
    row = db.execute("SELECT key FROM user_rows WHERE id = ?", [text]).fetchone()
    if row is None:
        raise Refusal(f"There is no user {text!r} in the database.")
    return row[0]


def audits(db: Database, run: RunSummary | None = None) -> dict[str, AuditSummary]:
    """Each attribute's latest audit; but for those that `run` covers, only the one that it was made on."""
    chosen = dict(db.execute("SELECT name, audit FROM latest_audit_rows JOIN attributes ON key = attribute"))
    if run:
        chosen = {name: key for name, key in chosen.items() if name not in run.covered} | run.audits
    rows = {name: db.table("audit_rows").get(chosen[name]) for name in sorted(chosen)}
    return {
        name: from_text(AuditSummary, row["summary"], audit=row["key"], outdated=row["outdated"])
        for name, row in rows.items()
    }


def methods(db: Database) -> dict[int, str]:
    """By run."""
    return dict(db.execute("SELECT run, method FROM runs ORDER BY run"))


def run(db: Database, number: int | None) -> RunSummary | None:
    """The run with this number, else the latest if there is one."""
    numbers = list(methods(db))
    if number is not None and number not in numbers:
        known = f"the runs are 1 to {numbers[-1]}" if numbers else "there are none yet"
        raise Refusal(f"There is no run {number}; {known}.")
    if not numbers:
        return None
    row = db.table("runs").get(number or numbers[-1])
    query = """
        SELECT name, audit FROM run_audit_rows JOIN audit_rows ON audit_rows.key = audit
        JOIN attributes ON attributes.key = attribute WHERE run = ?
    """
    return from_text(RunSummary, row.pop("summary"), audits=dict(db.execute(query, [row["run"]])), **row)


@dataclass(frozen=True)
class Status:
    imported: ImportSummary
    audit: dict[str, AuditSummary]
    methods: dict[int, str]
    run: RunSummary | None

    @classmethod
    def of(cls, db: Database, number: int | None) -> "Status":
        chosen = run(db, number)
        return cls(imported(db), audits(db, chosen if number else None), methods(db), chosen)

    @property
    def audited_since(self) -> bool:
        """Whether `audit` has replaced one that the run was made on."""
        run = self.run
        return bool(
            run and any(run.audits.get(name) != each.audit for name, each in self.audit.items() if name in run.covered)
        )
