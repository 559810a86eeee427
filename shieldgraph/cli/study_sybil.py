"""The commands for Wang and Gong's experiments."""

from __future__ import annotations

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from shieldgraph.cli.printing import emit, say, table, warn
from shieldgraph.errors import Refusal

if TYPE_CHECKING:
    from shieldgraph.attackers.linlbp import LinLBP
    from shieldgraph.attackers.protocol import Attacker
    from shieldgraph.defences.protocol import Defence
    from shieldgraph.network import Network

_PARTIAL, _REAL = "Partial knowledge", "Real Sybils"
_PAPERS_DETECTORS = ("jwp", "lbp", "rw", "line", "deepwalk", "node2vec", "gcn")

Edges = Annotated[Path, Argument(exists=True, dir_okay=False, help="The graph.")]
Method = Annotated[str, Option(help="pgd, random, minimal, or any other method of recommend.")]
Budget = Annotated[int, Option(help="K: the most edits that any user takes part in.")]
Multiplier = Annotated[
    float | None,
    Option("--lambda", help="pgd's λ, as at the paper's w = 0.05. Default: 1,000, or 10,000 for categorical costs."),
]
Rate = Annotated[float | None, Option("--eta", help="pgd's η. Default: 0.1.")]
Cutoff = Annotated[
    float | None,
    Option(help="pgd makes the edits whose entry is above this (the paper: 0.5). Default: as many as they sum to."),
]
Weight = Annotated[
    float | None, Option(help="Detect with the authors' clamped LinLBP at this w. Default: the convergent LinLBP.")
]
Seed = Annotated[int, Option(min=0, max=2**32 - 1, help="Fixes every random draw.")]
Json = Annotated[bool, Option("--json", help="Print the result as JSON.")]


def sybil(
    edges: Edges,
    method: Method = "pgd",
    selection: Annotated[str, Option(help="How targets are chosen: rand, cc or close.")] = "cc",
    targets: Annotated[int, Option(help="Sybils who are to evade detection.")] = 100,
    budget: Budget = 20,
    max_loss: Annotated[float, Option(help="The largest share of their friends that anyone loses.")] = 1.0,
    costs: Annotated[str, Option(help="equal, uniform or categorical.")] = "equal",
    multiplier: Multiplier = None,
    rate: Rate = None,
    cutoff: Cutoff = None,
    weight: Weight = None,
    training: Annotated[int, Option(help="Labelled users of each kind.")] = 100,
    cross_edges: Annotated[int, Option(help="Random edges between the graph and its mirror image.")] = 10_000,
    transfer: Annotated[
        list[str] | None,
        Option(help=f"Try the edits on this attacker too; repeat for several. all: {', '.join(_PAPERS_DETECTORS)}."),
    ] = None,
    substitute_theta: Annotated[float | None, Option(help="Plan with this θ.", rich_help_panel=_PARTIAL)] = None,
    substitute_weight: Annotated[float | None, Option(help="Plan with this w.", rich_help_panel=_PARTIAL)] = None,
    substitute_training: Annotated[
        int | None, Option(help="Plan with another training set, of this size in all.", rich_help_panel=_PARTIAL)
    ] = None,
    known_share: Annotated[
        float, Option(help="Plan on the Sybils and this share of the other users.", rich_help_panel=_PARTIAL)
    ] = 1.0,
    labels: Annotated[
        Path | None,
        Option(exists=True, dir_okay=False, help="Ids and labels, in place of mirroring.", rich_help_panel=_REAL),
    ] = None,
    label_column: Annotated[str | None, Option(help="If --labels has several.", rich_help_panel=_REAL)] = None,
    sybil_value: Annotated[
        str, Option(help="The Sybils' label; any other is benign.", rich_help_panel=_REAL)
    ] = "sybil",
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Help Sybils evade LinLBP, as in Wang and Gong's sections 5 and 6.1.

    Example: shieldgraph study sybil facebook/edges.csv --selection rand --transfer lbp
    """
    from shieldgraph.studies.sybil import Setting, Trial
    from shieldgraph.studies.sybil.costs import papers_multiplier
    from shieldgraph.studies.sybil.knowledge import Knowledge
    from shieldgraph.studies.sybil.world import World

    setting = Setting(
        selection=selection.lower(),
        targets=targets,
        training=training,
        budget=budget,
        max_loss=max_loss,
        costs=costs.lower(),
        detector=_detector(weight),
        knowledge=Knowledge(substitute_theta, substitute_weight, substitute_training, known_share),
        detected_only=labels is not None,
        seed=seed,
    )
    if method == "pgd" and multiplier is None:
        multiplier = papers_multiplier(setting.costs)
    defence, others = _method(method, multiplier, rate, cutoff), _attackers(transfer or [], seed)
    network = _read(edges, labels, label_column)
    if labels:
        world = World.labelled(network.graph, network.attributes[0], sybil_value)
    else:
        world = World.mirrored(network.graph, cross_edges, seed)
    sizes = {"users": world.graph.user_count, "friendships": world.graph.friendship_count, "targets": targets}
    emit({"method": method, **sizes, **asdict(Trial.draw(world, setting).run(defence, others))}, as_json, _show_sybil)


def attribute(
    edges: Edges,
    users: Annotated[Path, Option(exists=True, dir_okay=False, help="A table with the users' values.")],
    name: Annotated[str | None, Option("--attribute", help="The column to hide, if --users has several.")] = None,
    public_share: Annotated[
        float | None, Option(help="Make this share of the known values public. Default: the file's flags, else 0.5.")
    ] = None,
    method: Method = "pgd",
    targets: Annotated[int, Option(help="The most users to hide for each value.")] = 100,
    budget: Budget = 20,
    multiplier: Multiplier = None,
    rate: Rate = None,
    cutoff: Cutoff = None,
    weight: Weight = None,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Hide each value of an attribute from LinLBP in turn, as in Wang and Gong's section 6.2.

    Example: shieldgraph study attribute lastfm/edges.csv --users lastfm/users.csv
    """
    from shieldgraph.studies.attribute import half_hidden, pooled, study_attribute

    defence, detector = _method(method, multiplier, rate, cutoff), _detector(weight)
    network = _read(edges, users, name, public_share, seed)
    (studied,) = network.attributes
    if public_share is None and not len(studied.private):
        studied = half_hidden(studied, seed)
    outcomes = list(
        study_attribute(network.graph, studied, defence, detector, budget=budget, targets=targets, seed=seed)
    )
    result = {"method": method, "attribute": studied.name, **pooled(outcomes), "values": list(map(asdict, outcomes))}
    emit(result, as_json, _show_attribute)


def _read(
    edges: Path, users: Path | None, column: str | None, public_share: float | None = None, seed: int = 0
) -> Network:
    """With `users`, the network has exactly one attribute."""
    from shieldgraph.readers.network import read_network
    from shieldgraph.readers.options import ReadOptions

    options = ReadOptions(attributes=(column,) if column else (), public_share=public_share, seed=seed)
    imported = read_network(edges, users, options)
    for warning in imported.warnings:
        warn(warning)
    names = [each.name for each in imported.network.attributes]
    if users and len(names) != 1:
        raise Refusal(f"The study takes one column of {users}; name one of these: {', '.join(names) or 'none'}.")
    return imported.network


def _method(name: str, multiplier: float | None, rate: float | None, cutoff: float | None) -> Defence:
    from shieldgraph.defences import METHODS

    if name != "pgd" and (multiplier, rate, cutoff) != (None, None, None):
        raise Refusal(f"--lambda, --eta and --cutoff are for --method pgd, not {name}.")
    return METHODS.create(name, multiplier=multiplier, rate=rate, cutoff=cutoff)


def _detector(weight: float | None) -> LinLBP:
    from shieldgraph.attackers.linlbp import LinLBP

    if weight is not None and not 0 < weight <= 0.5:
        raise Refusal(f"--weight must be above 0 and at most 0.5, not {weight}.")
    return LinLBP(weight)


def _attackers(names: list[str], seed: int) -> list[Attacker]:
    from shieldgraph.attackers import ATTACKERS

    wanted = dict.fromkeys(each for name in names for each in (_PAPERS_DETECTORS if name == "all" else [name]))
    return [ATTACKERS.create(name, seed=seed if hasattr(ATTACKERS.create(name), "seed") else None) for name in wanted]


def _show_sybil(result: dict[str, Any]) -> None:
    say("{method} for {targets:,} targets, among {users:,} users with {friendships:,} friendships.".format(**result))
    keys = "fnr_before", "fnr_after", "fpr_before", "fpr_after"
    table(
        ["detector", "FNR before", "FNR after", "FPR before", "FPR after"],
        [[name, *(rates[key] for key in keys)] for name, rates in {"linlbp": result, **result["transfer"]}.items()],
    )
    say("{edits:,} edits ({added:,} added, {removed:,} removed) cost {cost:,.0f}.".format(**result))
    if result["friendless"]:
        say("Targets left with no friends, who count as detected: {friendless:,}.".format(**result))
    say("Planning took {seconds:.2f} s.".format(**result))
    say("The targets' clustering coefficient: {clustering_before:.3f}, then {clustering_after:.3f}.".format(**result))


def _show_attribute(result: dict[str, Any]) -> None:
    keys = "holders", "inferred", "targets", "edits", "fnr_after", "named_after"
    table(
        [result["attribute"], "private holders", "inferred", "targets", "edits", "FNR after", "still the top score"],
        [[row["value"], *(row[key] for key in keys)] for row in [*result["values"], {**result, "value": "(all)"}]],
    )
    say("Targets are drawn from the holders whom LinLBP infers (p > 0), so their FNR starts at 0.")
