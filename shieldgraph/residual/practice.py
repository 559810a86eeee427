"""More examples for the informed attacker: public users, hidden and advised as if they were private."""

from dataclasses import replace

import numpy as np

from shieldgraph.attackers import PANEL
from shieldgraph.attackers.attack import Attack
from shieldgraph.attackers.learned.informed import InformedEvidence
from shieldgraph.attackers.learned.model import Evidence
from shieldgraph.attackers.learned.ranker import Examples
from shieldgraph.audit.auditor import Auditor
from shieldgraph.defences.protocol import Advice, Defence, Request
from shieldgraph.model import EarlierAdvice, Labels, Steps, holders, mask_of, sample, with_more
from shieldgraph.runtime.progress import track

_FEW, _ENOUGH = 400, 800  # While there are fewer examples than the first, practice aims at the second.
_PARTS = 5  # Hiding more than one part of the public users at once would leave a different graph to learn from.
_WORK = 1e6  # Friendships that all rehearsals together may cost; one is always allowed.


def practise(
    auditor: Auditor, after: Attack, request: Request, advice: Advice, defence: Defence
) -> dict[str, list[Examples]]:
    """By attribute. The attacker has only the edited graph to practise on."""
    random = np.random.default_rng([request.seed, 4])
    practice: dict[str, list[Examples]] = {name: [] for name in advice.secrets}
    known = {name: each.of(auditor.known[name].labelled) for name, each in advice.secrets.items() if each}
    counts, unused = {name: int(each.labelled.sum()) for name, each in known.items()}, dict(after.view.public)
    for _ in track(range(int(np.clip(_WORK / (after.graph.friendship_count + 1), 1, _PARTS))), "Practising"):
        hidden = {
            name: unused[name].sample(
                min(_ENOUGH - count, int(after.view.public[name].labelled.sum()) // _PARTS), random
            )
            for name, count in counts.items()
            if count < _FEW
        }
        if not any(hidden.values()):
            break
        before = after.on(
            Steps.hiding(after.view, {name: each.users for name, each in hidden.items()}).applied_to(after.view)
        )
        secrets = {name: _as_exposed(auditor, before, name, each, known[name], random) for name, each in hidden.items()}
        private = with_more({name: request.private[name] for name in hidden}, hidden)
        rehearsal = replace(
            request,
            panel=before.by(PANEL),
            secrets=secrets,
            private=private,
            newly_exposed=None,
            earlier=EarlierAdvice.none(),
        )
        edited, advised = before.edited(defence.advise(rehearsal).plans.edits), holders(secrets, advice.secrets)
        for name, secret in secrets.items():
            if secret:
                evidence = Evidence.of(edited, name, np.flatnonzero(secret.labelled))
                practice[name].append(InformedEvidence.of(edited, evidence, advised).examples(secret))
            unused[name] = unused[name].of(~hidden[name].labelled)
            counts[name] += int(secret.labelled.sum())
    return practice


def _as_exposed(
    auditor: Auditor, attack: Attack, attribute: str, hidden: Labels, advised: Labels, random: np.random.Generator
) -> Labels:
    """Advice goes mostly to the exposed. So does practice, where that leaves a fair part of the `hidden`."""
    users, share = (
        np.flatnonzero(hidden.labelled),
        auditor.exposed[attribute].labelled[advised.users].sum() / max(len(advised), 1),
    )
    if not (share and hidden):
        return hidden
    found = auditor.assessors[attribute].assess(Evidence.of(attack, attribute, users), users, hidden)
    exposed = mask_of(users[found.exposed], hidden.user_count)
    others = max(int(exposed.sum() * (1 / share - 1)), len(users) // 3 - int(exposed.sum()))
    return hidden.of(exposed | sample(hidden.labelled & ~exposed, others, random))
