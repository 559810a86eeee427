"""The options of `recommend`. They are here, and not with the others, because they name the methods."""

from dataclasses import dataclass
from typing import Any

from shieldgraph.defences import DEFAULT
from shieldgraph.defences.acceptance import USUAL, Acceptance
from shieldgraph.options import LimitFiles, RunOptions, option
from shieldgraph.runtime.errors import Refusal

_MOST_REQUESTS = 1_000_000


@dataclass(frozen=True, kw_only=True)
class MethodSettings:
    """Each is a field of the method that takes it."""

    group_size: int | None = option(None, "For blend: the users in a group. Default: chosen from the values.")
    rounds: int | None = option(None, "For camouflage: rounds of evening out. Default: 40, or fewer on a large job.")
    retries: int | None = option(
        None, "For camouflage: new tries for plans that fail. Default: 2, or 0 on a large job."
    )
    layers: int | None = option(None, "For influence: the layers of the network that it plans against. Default: 2.")


@dataclass(frozen=True, kw_only=True)
class RequestOptions:
    acceptance: Any = option(
        None,
        f"The chance that a stranger accepts a friend request, and someone with a mutual friend. Default: {USUAL}. "
        "1 is for whoever can apply the edits themselves.",
        metavar="P[,Q]",
    )
    max_requests: int = option(100, "The most friend requests that one person sends, and the most that one is sent.")
    within: str | None = option(None, "New friends must share this column's value, such as a school.", metavar="COLUMN")

    def __post_init__(self) -> None:
        if self.acceptance is not None:
            Acceptance.from_option(self.acceptance)
        if not 0 <= self.max_requests <= _MOST_REQUESTS:
            raise Refusal(f"--max-requests must be from 0 to {_MOST_REQUESTS:,}, not {self.max_requests}.")


@dataclass(frozen=True, kw_only=True)
class AdviceOptions(RunOptions):
    method: Any = option(DEFAULT, "One of {methods}.")
    """A name, or in Python a `Defence`."""
    settings: MethodSettings = MethodSettings()
    everyone: bool = option(False, "Advise every private user, exposed or not.", "--everyone")
    include_unknown: bool = option(False, "Also advise users whose value is only inferred.", "--include-unknown")
    fallback: str | None = option(None, "unlist: whom edits cannot protect shows no friendships.", metavar="unlist")
    requests: RequestOptions = RequestOptions()
    files: LimitFiles = LimitFiles()

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.everyone and self.chooses_users:
            raise Refusal("--everyone cannot be combined with --user or --only.")
        if self.fallback not in (None, "unlist"):
            raise Refusal(f"--fallback must be unlist, not {self.fallback!r}.")
