"""What every method is given, and what it answers."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import ClassVar

import numpy as np

from shieldgraph.attackers.attack import Attack
from shieldgraph.defences import METHODS
from shieldgraph.defences.limits import Limits
from shieldgraph.model import (
    EarlierAdvice,
    Edits,
    Floats,
    Graph,
    Ints,
    Lists,
    Mask,
    Plans,
    Secrets,
    holders,
    mask_of,
    with_more,
)
from shieldgraph.options import AuditOptions

_MANY_SECRETS, _MANY_FRIENDSHIPS = 20_000, 2_000_000


@dataclass(frozen=True, eq=False)
class Request:
    panel: Attack
    """The attackers to plan against, on the view as it stands."""
    secrets: Secrets
    """The values to hide: true ones, or the inferred ones of unknown users."""
    limits: Limits = field(default_factory=Limits)
    seed: int = 0
    private: Secrets = field(default_factory=dict)
    """Every private value of those attributes, which the edits should not give away."""
    newly_exposed: Callable[[Edits], Secrets] | None = None
    """The further secrets that some edits give away, and that the method should take on."""
    min_risk: float = AuditOptions.min_risk
    earlier: EarlierAdvice = field(default_factory=EarlierAdvice.none)
    suspected: Secrets = field(default_factory=dict)
    """Guesses at who holds a value that its holders hide. No public value points to it, but their blanks do."""
    shown_now: Secrets = field(default_factory=dict)
    """The public values, where they differ from the view's because some are yet to be hidden on advice."""
    ceilings: Mapping[str, Floats] = field(default_factory=dict)
    """For methods that form groups. By key of `secrets` and by value: the share that no group may reach."""
    standing: Advice = field(default_factory=lambda: Advice(Plans.none(), {}))
    """On a second try: the plans that worked, and are to stay as they are."""

    @property
    def graph(self) -> Graph:
        return self.panel.graph

    @property
    def advised(self) -> Ints:
        return np.flatnonzero(holders(self.secrets)).astype(np.int32)

    @property
    def is_large(self) -> bool:
        """Whether each run of the attackers takes so long that they must be few."""
        return sum(map(len, self.secrets.values())) > _MANY_SECRETS or self.graph.friendship_count > _MANY_FRIENDSHIPS

    def widened(self, secrets: Secrets, edits: Edits) -> Secrets:
        return with_more(secrets, self.newly_exposed(edits)) if self.newly_exposed else secrets


@dataclass(frozen=True, eq=False)
class Advice:
    """It claims nothing: the residual runs the attackers to see what it achieves."""

    plans: Plans
    """Where there are `lists`, its additions are one way in which they may be filled."""
    secrets: Secrets
    """The request's, and any that the method took on."""
    groups: Ints | None = None
    """For methods that make users alike: each user's group number, or `NONE`."""
    notes: Mapping[str, float] = field(default_factory=dict)
    """Figures for the summary that only the method knows."""
    lists: Lists = field(default_factory=Lists.none)
    """A method leaves this and the rest to `asking`."""
    other_plans: tuple[Plans, ...] = ()
    """As `plans`, had people answered otherwise."""
    requests_sent: float = 0
    """To fill the lists, on average."""

    def planned(self, user_count: int) -> Mask:
        """Who has friends to drop or to ask."""
        return mask_of(np.append(self.plans.users, self.lists.users), user_count)

    def unfilled(self, graph: Graph) -> Ints:
        """For each user, the places on their lists that `plans` leaves open."""
        lists, count = self.lists, graph.user_count
        added = self.plans.where(~graph.are_friends(self.plans.users, self.plans.friends)).lengths(count)
        return np.maximum(np.bincount(lists.users, lists.needed, count) - added, 0).astype(np.int32)

    def for_users(self, chosen: Mask) -> Advice:
        """With the plans of the chosen users alone."""
        lists, others = self.lists.for_users(chosen), tuple(each.for_users(chosen) for each in self.other_plans)
        sent = self.requests_sent * len(lists.friends) / max(len(self.lists.friends), 1)
        return replace(self, plans=self.plans.for_users(chosen), lists=lists, other_plans=others, requests_sent=sent)


@dataclass(frozen=True)
class Wording:
    """What letters and pages say about a method, beyond its line in the registry. An empty text is left out."""

    reason: str = ""
    """In a letter, why to make the edits. It replaces the usual reason for each kind."""
    caveat: str = (
        "No plan helps against an attacker who saw the earlier friendships, or who knows things from elsewhere."
    )
    condition: str = ""
    """What must be true for its figures to hold."""
    published: str = ""
    """In a datasheet, what was done to the graph."""


@dataclass(frozen=True)
class Obstacle:
    """Why a user is out of reach."""

    cause: str
    budget: float | None
    """With which they would not be, where that is known."""
    text: str


class Defence(ABC):
    """A frozen dataclass of settings for a way to choose edits."""

    never_backfires: ClassVar[bool] = False
    """Whether its advice is withdrawn where the informed attacker shows that it does no good."""
    needs_every_edit: ClassVar[bool] = False
    """Whether it is only for whoever can apply the edits themselves, so that nobody can decline."""
    protects: ClassVar[bool] = False
    """Whether it aims to stop any attacker, and not only those that it plans against."""
    sees_direction: ClassVar[bool] = False
    """Whether it plans against an attacker who sees who follows whom. If not, it is refused on a follow graph."""
    wording: ClassVar[Wording] = Wording()

    @property
    def name(self) -> str:
        return METHODS.name_of(self)

    @abstractmethod
    def advise(self, request: Request) -> Advice:
        """Plans that keep to `request.limits`."""

    def retries_for(self, request: Request) -> int:
        """How often to plan again for whoever is still exposed. The method must then keep what is `standing`."""
        return 0

    def obstacle(self, request: Request, user: int, notes: Mapping[str, float]) -> Obstacle:
        """For a user whom it gave no plan. The `notes` are those of its advice."""
        return Obstacle("no_help", None, "No edits within the limits would leave an informed attacker unsure.")


def method_class(name: str) -> type[Defence]:
    """That of a stored run's method, which may be one that is not registered."""
    return METHODS.class_of(name) if name in METHODS else Defence
