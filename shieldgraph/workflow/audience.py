"""Who is advised, and which of their values are to be hidden."""

from dataclasses import dataclass, replace

import numpy as np

from shieldgraph.arrays import NONE, Ints, Mask, mask_of
from shieldgraph.attributes import Labels
from shieldgraph.audit.residual import Watch
from shieldgraph.defences.protocol import Secrets, holders


@dataclass(frozen=True, eq=False)
class Clients:
    watch: Watch
    """Over a scene in which the `hiders` have hidden their values."""
    secrets: Secrets
    hiders: dict[str, Ints]
    """By attribute: public users who ask whether hiding their value would help."""


def everyone_exposed(watch: Watch, include_unknown: bool) -> Clients:
    secrets = watch.exposed_before
    if include_unknown:
        everyone = np.ones(watch.scene.graph.user_count, bool)
        secrets = tuple(known | _stand_ins(watch, at, everyone, True) for at, known in enumerate(secrets))
    return Clients(watch, secrets, {})


def just_these(
    watch: Watch, users: Ints, include_unknown: bool = False, hiders: dict[str, Ints] | None = None
) -> Clients:
    """Each user's private values; failing those, their public ones, as if hidden; failing those, the inferred ones."""
    attributes = watch.scene.attributes
    chosen = mask_of(users, watch.scene.graph.user_count)
    unguarded = chosen & ~holders(tuple(each.private for each in attributes))
    strangers = chosen if include_unknown else unguarded & ~holders(tuple(each.public for each in attributes))
    if hiders is None:
        hiders = {each.name: np.flatnonzero(unguarded & each.public.labelled) for each in attributes}
    if any(map(len, hiders.values())):
        attributes = tuple(each.hiding(mask_of(hiders[each.name], len(chosen))) for each in attributes)
        watch = replace(watch, scene=replace(watch.scene, attributes=attributes))
    secrets = tuple(
        each.private.of(chosen) | _stand_ins(watch, at, strangers, False) for at, each in enumerate(attributes)
    )
    return Clients(watch, secrets, hiders)


def _stand_ins(watch: Watch, at: int, among: Mask, exposed_only: bool) -> Labels:
    """The inferred values of unknown users."""
    attribute = watch.scene.attributes[at]
    unknown = among & ~attribute.public.labelled & ~attribute.private.labelled
    codes = np.full(len(among), NONE, np.int32)
    if unknown.any():
        found = watch.look(watch.scene.before, at, attribute.private, unknown)
        codes[unknown] = np.where(found.exposed | (not exposed_only), found.inferred, NONE)
    return Labels.from_codes(codes, len(attribute.values))
