"""Audits: each attribute's latest, and those that runs were made on."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress

import numpy as np

from shieldgraph.attackers import model_version
from shieldgraph.model import NONE, VISIBILITIES, Attribute, Ints
from shieldgraph.risk.assessment import Audited
from shieldgraph.risk.audit.exposure import Exposure
from shieldgraph.risk.audit.summary import AuditSummary
from shieldgraph.risk.causes import CAUSES
from shieldgraph.risk.findings import Findings
from shieldgraph.store.bulk import insert
from shieldgraph.store.network import StoredNetwork
from shieldgraph.store.summaries import audits, to_text


def save_audit(stored: StoredNetwork, attribute: Attribute, exposure: Exposure) -> AuditSummary:
    db, findings, summary = stored.db, exposure.findings, exposure.summary
    latest = audits(stored.snapshot).get(attribute.name)
    if latest and to_text(replace(latest, audit=0)) == to_text(summary):
        return latest  # The same audit again, so the runs that were made on it still stand.
    key = stored.attribute_keys[attribute.name]
    (audit,) = db.execute("SELECT coalesce(max(key), 0) + 1 FROM audit_rows").fetchone()
    summary = replace(summary, audit=audit)
    query = "INSERT INTO audit_rows (key, snapshot, attribute, summary, model_version) VALUES (?, ?, ?, ?, ?)"
    db.execute(query, [audit, stored.snapshot.key, key, to_text(summary), model_version()])
    if latest and not db.table("run_audit_rows").count_where("audit = ?", [latest.audit]):
        db.execute("DELETE FROM finding_rows WHERE audit = ?", [latest.audit])
        db.execute("DELETE FROM audit_rows WHERE key = ?", [latest.audit])
    insert(
        db,
        "finding_rows",
        audit=audit,
        user=stored.users.keys(findings.users),
        visibility=texts(VISIBILITIES, attribute.visibility),
        inferred=stored.values(attribute).keys(findings.inferred),
        confidence=findings.confidence,
        risk=findings.risk,
        exposed=findings.exposed.view(np.int8),
        named_by=namers(findings),
        cause=texts((*CAUSES, None), exposure.causes),
        linlbp_score=exposure.linlbp_score,
    )
    return summary


def load_private(stored: StoredNetwork, attribute: Attribute, audit: AuditSummary) -> Audited:
    """The findings on the private users, and their causes."""
    names = " + ".join(
        f"{1 << at} * (instr(' ' || coalesce(named_by, '') || ' ', {stored.db.quote(f' {name} ')}) > 0)"
        for at, name in enumerate(audit.attackers)
    )
    causes = " ".join(f"WHEN '{cause}' THEN {code}" for code, cause in enumerate(CAUSES))
    query = f"""
        SELECT user, coalesce(inferred, {NONE}), confidence, risk, exposed, {names}, CASE cause {causes} ELSE {NONE} END
        FROM finding_rows WHERE audit = ? AND visibility = 'private' ORDER BY user
    """
    rows = np.fromiter(stored.db.execute(query, [audit.audit]), "i4,i4,f8,f8,?,i8,i1")  # Null becomes NaN.
    users, guesses, confidence, risk, exposed, bits, codes = (rows[name] for name in rows.dtype.names or ())
    inferred = np.where(guesses == NONE, NONE, stored.values(attribute).rows(guesses))
    named = bits[:, None] >> np.arange(len(audit.attackers)) & 1 == 1
    findings = Findings(stored.users.rows(users), inferred, confidence, risk, tuple(audit.attackers), named, exposed)
    return Audited(findings, codes)


def texts(choices: Sequence[str | None], codes: Ints) -> np.ndarray:
    return np.array(choices, object)[codes]


def namers(findings: Findings) -> np.ndarray:
    """For each user, the attackers who name them, parted by spaces."""
    sets = np.ascontiguousarray(findings.named).view(f"S{len(findings.attackers)}").ravel()
    _, first, codes = np.unique(sets, return_index=True, return_inverse=True)
    return texts([" ".join(compress(findings.attackers, named)) or None for named in findings.named[first]], codes)
