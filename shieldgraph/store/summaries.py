"""What a database holds, in figures. Nothing here needs NumPy, so `status` answers at once."""

import json
import secrets
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple

import cattrs
from sqlite_utils import Database

from shieldgraph.attackers import model_version
from shieldgraph.readers.summary import ImportSummary
from shieldgraph.risk.audit.summary import AuditSummary
from shieldgraph.risk.residual.summary import EarlierRun, RunSummary
from shieldgraph.runtime.errors import Refusal

FIRST_NAME = "initial"
_NOT_FOR_RELEASE = "json_extract(summary, '$.settings.for_release') IS NOT 1"
GIVES_ADVICE = f"method != 'check' AND {_NOT_FOR_RELEASE}"
"""Which rows of `runs` may have been sent to people."""


class Snapshot(NamedTuple):
    """One state of the graph in an open database. Keys rise with time."""

    db: Database
    key: int
    name: str


def to_text(record: Any) -> str:
    return json.dumps(asdict(record))


def from_text[Stored](kind: type[Stored], text: str, **columns: object) -> Stored:
    return cattrs.structure(json.loads(text) | columns, kind)


def has_graph(db: Database) -> bool:
    return db.table("snapshot_rows").count > 0


def snapshots(db: Database) -> list[Snapshot]:
    return [Snapshot(db, *row) for row in db.execute("SELECT key, name FROM snapshot_rows ORDER BY key")]


def snapshot(db: Database, name: str | None = None, run: int | None = None) -> Snapshot:
    """The one of this name, else the one that this run was made on, else the latest."""
    known, made_on = snapshots(db), dict(db.execute("SELECT run, snapshot FROM runs ORDER BY run"))
    if run is not None and run not in made_on:
        runs = f"the runs are {min(made_on)} to {max(made_on)}" if made_on else "there are none yet"
        raise Refusal(f"There is no run {run}; {runs}.")
    if not (known := [each for each in known if name is None or each.name == str(name).strip()]):
        raise Refusal(f"There is no snapshot {name!r}; choose from {', '.join(each.name for each in snapshots(db))}.")
    if not (known := [each for each in known if run is None or each.key == made_on[run]]):
        raise Refusal(f"Run {run} was not made on the snapshot {name}.")
    return known[-1]


def imported(at: Snapshot) -> ImportSummary:
    return from_text(ImportSummary, at.db.table("snapshot_rows").get(at.key)["summary"])


def last_private(known: Sequence[Snapshot], attribute: str) -> Snapshot | None:
    """The latest in which anyone keeps it private, unless an import has since been allowed to make it public."""
    for each in reversed(known):
        summary = imported(each)
        if attribute in summary.attributes and summary.attributes[attribute].private:
            return each
        if attribute in summary.flags and summary.attributes[attribute].public:
            return None
    return None


def was_compared(at: Snapshot) -> bool:
    return bool(at.db.table("snapshot_rows").get(at.key)["compared"])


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


def audits(at: Snapshot, run: RunSummary | None = None) -> dict[str, AuditSummary]:
    """Each attribute's latest audit; but for those that `run` covers, only the one that it was made on."""
    latest = """
        SELECT name, max(audit_rows.key) FROM audit_rows JOIN attributes ON attributes.key = attribute
        WHERE snapshot = ? GROUP BY name
    """
    db, chosen = at.db, dict(at.db.execute(latest, [at.key]))
    if run:
        chosen = {name: key for name, key in chosen.items() if name not in run.covered} | run.audits
    rows = {name: db.table("audit_rows").get(chosen[name]) for name in sorted(chosen)}
    return {
        name: from_text(AuditSummary, row["summary"], audit=row["key"], outdated=_is_outdated(row))
        for name, row in rows.items()
    }


def methods(at: Snapshot) -> dict[int, str]:
    """By run, of those that were made on this snapshot."""
    return dict(at.db.execute("SELECT run, method FROM runs WHERE snapshot = ? ORDER BY run", [at.key]))


def run(at: Snapshot, number: int | None) -> RunSummary | None:
    """The run with this number, else this snapshot's latest if there is one. A release's own run is not advice."""
    latest = f"SELECT max(run) FROM runs WHERE snapshot = ? AND {_NOT_FOR_RELEASE}"
    if not (number := number or at.db.execute(latest, [at.key]).fetchone()[0]):
        return None
    db, row = at.db, at.db.table("runs").get(number)
    query = """
        SELECT name, audit FROM run_audit_rows JOIN audit_rows ON audit_rows.key = audit
        JOIN attributes ON attributes.key = attribute WHERE run = ?
    """
    made_on = dict(db.execute(query, [number]))
    columns = {"run": row["run"], "method": row["method"], "audits": made_on, "outdated": _is_outdated(row)}
    return from_text(RunSummary, row["summary"], **columns)


def last_released(at: Snapshot) -> RunSummary | None:
    """The latest run on this snapshot from which a package was written."""
    query = "SELECT max(run) FROM runs WHERE snapshot = ? AND json_extract(summary, '$.release') IS NOT NULL"
    (number,) = at.db.execute(query, [at.key]).fetchone()
    return run(at, number) if number else None


def _is_outdated(row: Mapping[str, Any]) -> bool:
    return bool(row["outdated"]) or row["model_version"] != model_version()


def mark_outdated(db: Database, after: int = 0) -> None:
    """The audits and runs of every snapshot whose key is above `after`."""
    for table in ("audit_rows", "runs"):
        summary = "json_replace(summary, '$.outdated', json('true'))"
        db.execute(f"UPDATE {table} SET outdated = 1, summary = {summary} WHERE snapshot > ?", [after])


def has_advice(at: Snapshot) -> bool:
    """Whether any was given on this snapshot or before it."""
    return bool(earlier_advice(at) or at.db.table("runs").count_where(f"snapshot = {at.key} AND {GIVES_ADVICE}"))


def earlier_advice(at: Snapshot) -> EarlierRun | None:
    """The latest that was given before this snapshot."""
    query = f"""
        SELECT run, name, key, 0 FROM runs JOIN (SELECT key, name FROM snapshot_rows) ON key = snapshot
        WHERE key < :key AND {GIVES_ADVICE}
        UNION ALL SELECT NULL, NULL, given_after, round FROM kept_run_rows WHERE given_after < :key
        ORDER BY 3 DESC, 4 DESC, 1 DESC
    """
    row = at.db.execute(query, {"key": at.key}).fetchone()
    return EarlierRun(*row[:2]) if row else None


@dataclass(frozen=True)
class Status:
    imported: ImportSummary
    audit: dict[str, AuditSummary]
    methods: dict[int, str]
    run: RunSummary | None
    snapshot: str
    snapshots: list[str]
    earlier_advice: EarlierRun | None

    @classmethod
    def from_snapshot(cls, at: Snapshot, number: int | None) -> Status:
        chosen, names = run(at, number), [each.name for each in snapshots(at.db)]
        found = audits(at, chosen if number else None)
        return cls(imported(at), found, methods(at), chosen, at.name, names, earlier_advice(at))

    @property
    def audited_since(self) -> bool:
        """Whether `audit` has replaced one that the run was made on."""
        run = self.run
        return bool(
            run and any(run.audits.get(name) != each.audit for name, each in self.audit.items() if name in run.covered)
        )
