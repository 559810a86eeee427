"""More examples for the informed attacker: public users, hidden and advised as if they were private."""

from dataclasses import replace

import numpy as np
from threadpoolctl import threadpool_limits

from shieldgraph.attackers import PANEL
from shieldgraph.attackers.attack import Attack
from shieldgraph.attackers.ranking import Ranking
from shieldgraph.audit.cross_validation import Cases
from shieldgraph.audit.judges import Side
from shieldgraph.defences.protocol import Advice, Defence, Request
from shieldgraph.model import Labels, Mask, Steps, holders, with_more
from shieldgraph.runtime.progress import track

_FEW, _ENOUGH = 400, 800  # With fewer advised users than the first, practice brings them up to the second.
_PARTS = 5  # Hiding more than one part of the public users at once would leave a different graph to learn from.
_WORK = 1e6  # Friendships that all rehearsals together may cost; one is always allowed.


def practise(attack: Attack, request: Request, advice: Advice, defence: Defence) -> dict[str, tuple[Side, Side]]:
    """By attribute, the views before and after the advice, with examples unless nobody, or enough, were advised."""
    random, after = np.random.default_rng([request.seed, 4]), attack.edited(advice.plans.edits)
    sides = {name: (Side(attack), Side(after)) for name in advice.secrets}
    counts = {name: int(secret.labelled.sum()) for name, secret in advice.secrets.items()}
    missing = {name: _ENOUGH - count if 0 < count < _FEW else 0 for name, count in counts.items()}
    unused = {name: attack.view.public[name] for name in sides}
    sizes = {name: int(public.labelled.sum()) // _PARTS for name, public in unused.items()}
    for _ in track(range(int(np.clip(_WORK / (attack.graph.friendship_count + 1), 1, _PARTS))), "Practising"):
        hidden = {name: public.sample(min(missing[name], sizes[name]), random) for name, public in unused.items()}
        if not any(hidden.values()):
            break
        before = attack.on(
            Steps.hiding(attack.view, {name: hidden[name].users for name in sides}).applied_to(attack.view)
        )
        secrets = {
            name: _alike(labels, before.ranking(name), _named(attack.ranking(name), advice.secrets[name]))
            for name, labels in hidden.items()
        }
        # The attacker has only the edited graph to practise on.
        edited, private = before.on(replace(before.view, graph=after.graph)), with_more(request.private, hidden)
        rehearsal = defence.advise(Request(edited.by(PANEL), secrets, request.limits, request.seed, private))
        for name, secret in secrets.items():
            for side, seen in zip(sides[name], (before, edited.edited(rehearsal.plans.edits)), strict=True):
                if secret:
                    with threadpool_limits(1):
                        cases = Cases.of(seen, name, secret, holders(secrets, advice.secrets), request.seed)
                    side.practice.append(cases.examples)
            unused[name] = unused[name].of(~hidden[name].labelled)
            missing[name] -= int(hidden[name].labelled.sum())
    return sides


def _alike(hidden: Labels, ranking: Ranking, real_named: Mask) -> Labels:
    """Advice goes mostly to users whom the panel names. Where it went only to those, so does practice."""
    if not real_named.all():
        return hidden
    named = np.zeros(hidden.user_count, bool)
    named[hidden.labelled] = _named(ranking, hidden)
    return hidden.of(named)


def _named(ranking: Ranking, truth: Labels) -> Mask:
    return np.any(ranking.of(np.flatnonzero(truth.labelled)).named(truth), axis=1)
