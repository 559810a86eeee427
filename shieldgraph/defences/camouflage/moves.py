"""Draw each user's next edit from their options, the likelier the more it gains."""

import numpy as np

from shieldgraph.attackers.attack import Attack
from shieldgraph.defences.camouflage.options import BARRED, BLIND_ADD, BLIND_DROP, OPEN, UNDOING, Movers, Options
from shieldgraph.defences.chance import dice_from, roll
from shieldgraph.evidence.link import Link
from shieldgraph.evidence.ties.pointers import SEEMING, Pointers
from shieldgraph.model import NONE, Floats, Ints, Labels, Plans
from shieldgraph.runtime.compiled import compiled, inner, wide

_LEAST_GAIN, _LEAST_SHARE = 0.02, 0.03
"""An edit must gain this much, and this share of the lead: a lead that K edits would not dent is left alone."""
LEAST_LEAD = 0.3
_OVERSHOOT = 1.5
_BLIND_APPEAL = 4  # The gain of a blind edit is reckoned low, and it often helps the other end too.
_CONFIDENCES = 2


def strata_of(attack: Attack, attribute: str, pointers: Pointers, private: Labels) -> Ints:
    """A number for each user, shared by those who hold the same value, and on whose value the evidence is the same."""
    link = attack.alone(Link(), attribute)
    guesses, sure = link.guesses[:, 0], link.scores[:, 0, 0] / np.maximum(link.totals[:, 0], 1e-30)
    agreed = np.digitize(
        pointers.amounts[:, SEEMING, 0] * np.where(pointers.values[:, SEEMING, 0] == guesses, 1, -1), [-0.7, 0.7]
    )
    parts = np.stack([private.first + 1, guesses + 1, (sure * _CONFIDENCES).astype(int), agreed])
    return np.unique(np.ravel_multi_index(tuple(parts), parts.max(axis=1) + 1), return_inverse=True)[1]


def draw_moves(movers: Movers, options: Options, strata: Ints, turns: int, random: np.random.Generator) -> Plans:
    """Up to `turns` edits each. This uses up the `options`."""
    ends, best = np.full((len(movers.users), turns), NONE, np.int32), np.full(strata.max() + 1, NONE)
    _draw_all(options, movers.leads, movers.excesses, strata, best, dice_from(random), ends)
    return Plans(movers.users[np.nonzero(ends != NONE)[0]], ends[ends != NONE])


@compiled
def _draw_all(
    options: Options, leads: Floats, excesses: Floats, strata: Ints, best: Ints, dice: Ints, ends: Ints
) -> None:
    """After the first, a user takes each turn with a chance that grows with what is left of the lead."""
    for row in range(len(leads)):
        gained = 0.0
        for turn in range(ends.shape[1]):
            lead = max(leads[row] - gained, LEAST_LEAD)
            if turn and (gained >= excesses[row] or roll(dice) >= lead):
                continue
            place, gain = _draw(options, wide(row), lead, strata, best, dice)
            if place == NONE:
                break
            ends[row, turn], options.groups[place], gained = options.others[place], BARRED, gained + gain


@inner
def _draw(options: Options, row: int, lead: float, strata: Ints, best: Ints, dice: Ints) -> tuple[int, float]:
    """An option's place, or `NONE`, and what it is reckoned to gain."""
    chosen, gained, total = wide(NONE), 0.0, 0.0
    for place in range(options.starts[row], options.starts[row + 1]):
        if options.groups[place] == OPEN:
            weight = _weight(1.0 * options.gains[place], 1.0 * options.appeals[place], lead)
            total += weight
            if weight and roll(dice) * total < weight:
                chosen, gained = place, 1.0 * options.gains[place]
    for group in (BLIND_DROP, BLIND_ADD):
        place, gain, weight = _draw_blind(options, row, group, lead, strata, best, dice)
        total += weight
        if roll(dice) * total < weight:
            chosen, gained = place, gain
    return chosen, gained


@inner
def _draw_blind(
    options: Options, row: int, group: int, lead: float, strata: Ints, best: Ints, dice: Ints
) -> tuple[int, float, float]:
    """Draw one option by lot, and take the best of its stratum. Returns that, and such an edit's gain and weight.

    So the choice says nothing of anyone's value. Nor do the figures, which count only what the best of a stratum
    gains over the others in it.
    """
    gains, appeals, places = options.gains, options.appeals, range(options.starts[row], options.starts[row + 1])
    size, drawn, edge, usual, appeal = 0, 0, 0.0, 0.0, 0.0
    for place in places:
        if options.groups[place] == group:
            stratum, size = strata[options.others[place]], size + 1
            rival = best[stratum]
            if rival == NONE or gains[place] * appeals[place] * (0.5 + roll(dice)) > gains[rival] * appeals[rival]:
                best[stratum] = place
            if roll(dice) * size < 1:
                drawn = stratum
    if not size:
        return wide(NONE), 0.0, 0.0
    chosen = wide(best[drawn])
    for place in places:
        if options.groups[place] == group:
            rival = best[strata[options.others[place]]]
            edge, usual, appeal = edge + gains[rival] - gains[place], usual + gains[place], appeal + appeals[rival]
    for place in places:
        best[strata[options.others[place]]] = NONE
    gain = (edge + min(usual, 0.0)) / size
    return chosen, gain, _BLIND_APPEAL * size * _weight(gain, appeal / size, lead)


@inner
def _weight(gain: float, appeal: float, lead: float) -> float:
    least = _LEAST_GAIN if appeal == UNDOING else max(_LEAST_GAIN, _LEAST_SHARE * lead)
    return gain**2 * appeal if least < gain < _OVERSHOOT * lead + 0.05 else 0.0
