"""How exposure changed between two snapshots, and why. Both are given in the same rows."""

from dataclasses import dataclass

import numpy as np

from shieldgraph.model import NONE, Floats, Ints, Mask
from shieldgraph.risk.share import Share

CHANGES = ("newly_exposed", "no_longer_exposed")
REASONS = (
    "joined",
    "left",
    "now_private",
    "no_longer_private",
    "value_changed",
    "followed_advice",
    "own_public_values",
    "own_groups",
    "new_friendships",
    "lost_friendships",
    "friends_public_values",
    "elsewhere",
)
ADVICE = ("followed", "partly", "ignored", "ran_out")
_ACTED = [place for place, name in enumerate(ADVICE) if name != "ignored"]
_Z = 2.33  # One false alarm in a hundred.
_LEAST_RISE = 0.001  # Among millions of users, any trifle is beyond chance.


@dataclass(frozen=True, eq=False)
class State:
    """One attribute in one snapshot, with an entry for each user of either."""

    present: Mask
    public: Mask
    private: Mask
    values: Ints
    """A number that is equal where a user's values are."""
    exposed: Mask
    """Private, and exposed."""
    named: Mask
    """By the attacker whose guess the audit gives."""
    confidence: Floats
    by_profile: Mask
    by_groups: Mask


@dataclass(frozen=True, eq=False)
class Events:
    """For each user, what happened around them."""

    gained: Ints
    lost: Ints
    friends_showing: Ints
    """Friends who began or ceased to show a value."""
    own_showing: Mask
    own_groups: Mask
    advice: Ints
    """A place in `ADVICE`, or `NONE`."""


@dataclass(frozen=True)
class Named:
    now: Share
    with_earlier_snapshot: Share


@dataclass(frozen=True)
class AttributeDiff:
    private_before: int
    private: int
    exposed_before: int
    exposed: int
    newly_exposed: int
    no_longer_exposed: int
    reasons: dict[str, dict[str, int]]
    """By change, and then by reason."""
    worse: bool
    baseline: float
    named: Named
    named_by_advice: dict[str, Named]


@dataclass(frozen=True)
class Diff:
    old: str
    new: str
    joined: int
    left: int
    friendships_added: int
    friendships_removed: int
    attributes: dict[str, AttributeDiff]
    advice: dict[str, int]
    """Users, by what they made of their plans."""
    not_assessed: dict[str, str]
    no_longer_assessed: list[str]
    """The attributes that had private users, and of which nothing can be said now."""
    follows_added: int
    follows_removed: int
    """Both are 0 unless both snapshots are follow graphs."""
    memberships_added: int
    memberships_removed: int


def advice_taken(shares: Floats, ran_out: Mask) -> Ints:
    return np.select([shares == 1, (shares > 0) & ~ran_out, shares == 0, ran_out], range(len(ADVICE)), NONE)


def changes(old: State, new: State, events: Events) -> tuple[Ints, Ints]:
    """For each user, a place in `CHANGES` and one in `REASONS`, or `NONE`."""
    worse, better = new.exposed & ~old.exposed, old.exposed & ~new.exposed
    # Twice the weight for the kind of change that usually leads this way.
    around = np.column_stack([events.gained * (1 + worse), events.lost * (1 + better), events.friends_showing])
    likeliest = np.where(around.any(axis=1), around.argmax(axis=1), NONE)
    conditions = [
        ~old.present,
        ~new.present,
        ~old.private,
        ~new.private,
        old.values != new.values,
        better & np.isin(events.advice, _ACTED),
        events.own_showing & (old.by_profile | new.by_profile),
        events.own_groups & (old.by_groups | new.by_groups),
        *(likeliest == place for place in range(around.shape[1])),
    ]
    reasons = np.select(conditions, range(len(conditions)), len(conditions))
    return np.select([worse, better], range(len(CHANGES)), NONE), np.where(worse | better, reasons, NONE)


def compared(old: State, new: State, events: Events, baseline: float, worse: bool) -> AttributeDiff:
    change, reason = changes(old, new, events)
    counts = {
        name: np.bincount(reason[change == at], minlength=len(REASONS)).tolist() for at, name in enumerate(CHANGES)
    }
    remembering = _with_both(old, new, events)

    def named(users: Mask) -> Named:
        now, *others = (Share.from_hits(hits[users]) for hits in (new.named, *remembering))
        return Named(now, max(now, *others, key=lambda each: each.share))

    groups = {name: new.private & (events.advice == at) for at, name in enumerate(ADVICE)}
    return AttributeDiff(
        private_before=int(old.private.sum()),
        private=int(new.private.sum()),
        exposed_before=int(old.exposed.sum()),
        exposed=int(new.exposed.sum()),
        newly_exposed=sum(counts["newly_exposed"]),
        no_longer_exposed=sum(counts["no_longer_exposed"]),
        reasons={name: {why: n for why, n in zip(REASONS, each, strict=True) if n} for name, each in counts.items()},
        worse=worse,
        baseline=baseline,
        named=named(new.private),
        named_by_advice={name: named(users) for name, users in groups.items() if users.any()},
    )


def has_risen(old: State, new: State) -> bool:
    """Whether the share exposed has, beyond chance. On the same users this is McNemar's test.

    Each user adds one term to the variance, so whoever is private in both and stays as they were adds next to nothing.
    """
    before, after = np.count_nonzero(old.private), np.count_nonzero(new.private)
    if not (before and after):
        return bool(new.exposed.any())
    pooled = (old.exposed.sum() + new.exposed.sum()) / (before + after)
    terms = (new.exposed - pooled) * new.private / after - (old.exposed - pooled) * old.private / before
    return bool(terms.sum() > max(_Z * np.linalg.norm(terms), _LEAST_RISE))


def _with_both(old: State, new: State, events: Events) -> list[Mask]:
    """Whom an attacker with both names: by the earlier one wherever it can, or by the surer unless advice was taken."""
    seen = old.public | old.private
    right = (old.public | old.named) & (old.values == new.values)
    surer = old.public | np.isin(events.advice, _ACTED) | (old.confidence > new.confidence)
    return [np.where(trusted, right, new.named) for trusted in (seen, seen & surer)]
