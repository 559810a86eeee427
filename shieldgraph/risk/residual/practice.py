"""More examples for the attacker where few users were advised: it runs the method itself, on paper.

It does so for other private users first, and then for public ones whom it treats as hidden.
"""

from dataclasses import replace

import numpy as np

from shieldgraph.attackers import PANEL
from shieldgraph.attackers.attack import Attack
from shieldgraph.defences.asking import as_requests
from shieldgraph.defences.protocol import Defence, Request
from shieldgraph.evidence.gathering import Evidence
from shieldgraph.learned.examples import Examples
from shieldgraph.model import EarlierAdvice, Labels, Mask, Secrets, Steps, holders, mask_of, sample, with_more
from shieldgraph.risk.assessment import Assessment
from shieldgraph.runtime.progress import track

_FEW = 400  # Examples, below which it practises.
_ENOUGH = 800
_PARTS = 5  # Hiding more than one part of the public users at once would leave a different graph to learn from.
_WORK = 1e6  # Friendships that all rehearsals together may cost; one is always allowed.


def practise(
    assessment: Assessment, after: Attack, request: Request, advised: Secrets, defence: Defence
) -> dict[str, list[Examples]]:
    """By attribute. The attacker has only the edited graph to practise on."""
    random = np.random.default_rng([request.seed, 4])
    practice: dict[str, list[Examples]] = {name: [] for name in advised}
    known = {name: each.for_users(assessment.known[name].labelled) for name, each in advised.items() if each}
    counts = {name: int(each.labelled.sum()) for name, each in known.items()}
    shares = {name: _exposed_share(assessment, name, each) for name, each in known.items() if counts[name] < _FEW}
    used = dict.fromkeys(known, holders(advised))
    rehearsals = int(np.clip(_WORK / (after.graph.friendship_count + 1), 1, _PARTS))
    for _ in track(range(rehearsals), "Practising"):
        private, hidden = {}, {}
        for name in (name for name, count in counts.items() if count < _FEW):
            others = assessment.private[name].for_users(~used[name])
            alike = _like_the_advised(others, assessment.exposed[name].labelled, shares[name], 0, random)
            private[name] = alike.sample(_ENOUGH - counts[name], random)
            have, public = counts[name] + int(private[name].labelled.sum()), after.view.public[name]
            wanted = min(_ENOUGH - have, int(public.labelled.sum()) // _PARTS) if have < _FEW else 0
            hidden[name] = public.for_users(~used[name]).sample(wanted, random)
            used[name] = used[name] | private[name].labelled | hidden[name].labelled
        if not any(with_more(private, hidden).values()):
            break
        hiding = Steps.hiding(after.view, {name: each.users for name, each in hidden.items()})
        before = after.on(hiding.applied_to(after.view))
        public_ones = {
            name: _exposed_first(assessment, before, name, hidden[name], shares[name], random) for name in hidden
        }
        secrets = with_more(private, public_ones)
        before = _hiding_groups_alike(before, holders(secrets), holders(advised), random)
        rehearsal = replace(
            request,
            panel=before.by(PANEL),
            secrets=secrets,
            private=with_more({name: request.private[name] for name in hidden}, hidden),
            newly_exposed=None,
            earlier=EarlierAdvice.none(),
        )
        edited = replace(before).edited(as_requests(defence.advise(rehearsal), rehearsal).plans.edits)
        for name, secret in secrets.items():
            if secret:
                evidence = Evidence.gather(edited, name, np.flatnonzero(secret.labelled))
                evidence = evidence.knowing(edited, holders(secrets, advised))
                practice[name].append(Examples.from_evidence(evidence, private[name]))
                practice[name].append(Examples.withheld(evidence, public_ones[name]))
            counts[name] += int(secret.labelled.sum())
    return practice


def _hiding_groups_alike(attack: Attack, users: Mask, advised: Mask, random: np.random.Generator) -> Attack:
    """As large a share of these users show no groups as of the advised."""
    if (groups := attack.view.groups) is None:
        return attack
    share = np.mean(groups.degrees[advised] == 0)
    return attack.on(attack.view.hiding_groups(sample(users, round(share * users.sum()), random)))


def _exposed_share(assessment: Assessment, attribute: str, advised: Labels) -> float:
    return float(assessment.exposed[attribute].labelled[advised.users].sum() / max(len(advised), 1))


def _exposed_first(
    assessment: Assessment, attack: Attack, attribute: str, hidden: Labels, share: float, random: np.random.Generator
) -> Labels:
    """Of some public users, at least a third."""
    users = np.flatnonzero(hidden.labelled)
    if not (share and hidden):
        return hidden
    found = assessment.models[attribute].findings(Evidence.gather(attack, attribute, users), users, hidden)
    return _like_the_advised(hidden, mask_of(users[found.exposed], hidden.user_count), share, len(users) // 3, random)


def _like_the_advised(pool: Labels, exposed: Mask, share: float, fewest: int, random: np.random.Generator) -> Labels:
    """Advice goes mostly to the exposed, and so does practice: they make up this `share` of those who are picked."""
    if not share:
        return pool
    picked = pool.labelled & exposed
    others = max(int(picked.sum() * (1 / share - 1)), fewest - int(picked.sum()))
    return pool.for_users(picked | sample(pool.labelled & ~exposed, others, random))
