"""What twice the budget would buy and cost, read off one run.

A user with twice the budget fares like one with half the friends does now, at twice that user's edits.
"""

from collections.abc import Mapping

import numpy as np

from shieldgraph.model import Floats, Ints, Mask, holders
from shieldgraph.risk.residual.evaluation import Evaluation
from shieldgraph.risk.residual.summary import Outlook, ResidualSummary

_BAND, _MOST_BANDS = 30, 12  # Users of like friend counts over whom an outcome is averaged.
_WORTHWHILE = 0.02


def outlook(evaluation: Evaluation, summaries: Mapping[str, ResidualSummary]) -> Outlook | None:
    """None where too few were advised to tell."""
    degrees, plans, limits = evaluation.request.graph.degrees, evaluation.advice.plans, evaluation.request.limits
    shares, gainers = {}, np.zeros(len(degrees), bool)
    for name, attacker in evaluation.informed.items():
        found, summary = evaluation.residuals[name].after, summaries[name]
        if attacker.model and len(found.users) >= 2 * _BAND:
            now, then = _now_and_with_half_the_friends(degrees[found.users], evaluation.residuals[name].named[:, -1])
            gains, named = np.maximum(now - then, 0), summary.attackers[0].after.share
            shares[name] = max(named - float(gains.mean()), min(summary.baseline or 0, named))
            gainers[found.users[gains > _WORTHWHILE]] = True
    if not (shares and len(plans)) or evaluation.made_elsewhere is not None or evaluation.audience.unlisted.any():
        return None
    advised = holders(evaluation.advice.secrets)
    now, then = _now_and_with_half_the_friends(degrees[advised], plans.lengths(len(degrees))[advised])
    growth = 1 + np.maximum(2 * then - now, 0)[gainers[advised]].sum() / len(plans)
    requests = 2 * limits.max_requests if limits.max_requests and not limits.acceptance.certain else None
    return Outlook(2 * limits.budget, round(growth * len(plans.edits)), shares, requests)


def more_protected(friends: Ints, protected: Mask) -> int:
    """Of some exposed users, how many more twice the budget would protect."""
    if len(friends) < 2 * _BAND:
        return 0
    now, then = _now_and_with_half_the_friends(friends, protected)
    return max(round(float((then - now).sum())), 0)


def _now_and_with_half_the_friends(friends: Ints, outcomes: Floats | Ints | Mask) -> tuple[Floats, Floats]:
    bands = np.array_split(np.argsort(friends, kind="stable"), min(_MOST_BANDS, len(friends) // _BAND))
    centres, means = ([figures[band].mean() for band in bands] for figures in (np.log1p(friends), outcomes))
    return np.interp(np.log1p(friends), centres, means), np.interp(np.log1p(friends / 2), centres, means)
