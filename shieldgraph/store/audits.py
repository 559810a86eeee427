"""Each attribute's latest audit."""

from __future__ import annotations

import json
from dataclasses import asdict

import numpy as np

from shieldgraph.arrays import Ints, Mask
from shieldgraph.attributes import VISIBILITIES, Attribute
from shieldgraph.audit.calibration import Calibration
from shieldgraph.audit.exposure import Exposure
from shieldgraph.audit.findings import Assessor
from shieldgraph.settings import AuditSettings
from shieldgraph.store.bulk import insert
from shieldgraph.store.network import StoredNetwork


def save_audit(stored: StoredNetwork, attribute: Attribute, settings: AuditSettings, exposure: Exposure) -> None:
    db, key, findings = stored.db, stored.attribute_keys[attribute.name], exposure.findings
    calibration = exposure.assessor.calibration
    db.execute("DELETE FROM exposure_rows WHERE attribute = ?", [key])
    record = {
        "settings": asdict(settings),
        "calibration": calibration and asdict(calibration),
        "summary": exposure.summary,
    }
    db.table("audits").insert(
        {"attribute": key, **{name: json.dumps(part) for name, part in record.items()}}, replace=True
    )
    insert(
        db,
        "exposure_rows",
        attribute=key,
        user=stored.users.keys(findings.users),
        visibility=texts(VISIBILITIES, attribute.visibility),
        inferred=stored.values(attribute.name).keys(findings.inferred),
        confidence=findings.confidence,
        risk=findings.risk,
        exposed=findings.exposed.view(np.int8),
        named_by=namers(tuple(exposure.summary["attackers"]), findings.named),
        linlbp_score=exposure.linlbp_score,
    )


def load_audit(stored: StoredNetwork, name: str) -> tuple[AuditSettings, Assessor | None] | None:
    """The settings of an attribute's audit, and what it fitted unless that is outdated."""
    for row in stored.db.query("SELECT * FROM audits WHERE attribute = ?", [stored.attribute_keys[name]]):
        settings, fitted = AuditSettings(**json.loads(row["settings"])), json.loads(row["calibration"])
        calibration = fitted and Calibration(tuple(fitted["weights"]), fitted["intercept"])
        understated = json.loads(row["summary"])["understated"]
        return settings, None if row["outdated"] else Assessor(calibration, settings.min_risk, understated)
    return None


def texts(choices: tuple[str | None, ...], codes: Ints) -> np.ndarray:
    return np.array(choices, object)[codes]


def namers(attackers: tuple[str, ...], named: Mask) -> np.ndarray:
    """For each user, the attackers who name them, parted by spaces."""
    sets = range(2 ** len(attackers))
    choices = tuple(" ".join(name for at, name in enumerate(attackers) if bits >> at & 1) or None for bits in sets)
    return texts(choices, np.packbits(named, axis=1, bitorder="little")[:, 0])
