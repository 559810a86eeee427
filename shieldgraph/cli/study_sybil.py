"""The commands for Wang and Gong's experiments."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from shieldgraph.cli.options import Json, taking
from shieldgraph.cli.printing import emit, say, table, warn
from shieldgraph.options import PathLike, ReadOptions, listed, options_from
from shieldgraph.runtime.errors import Refusal
from shieldgraph.studies.options import EvasionOptions, SybilOptions
from shieldgraph.workflow.results import Result
lazy from shieldgraph.model import Network
lazy from shieldgraph.readers.network import read_network
lazy from shieldgraph.studies.attribute import AttributeOutcome, half_hidden, study_attribute
lazy from shieldgraph.studies.evasion import method_for
lazy from shieldgraph.studies.sybil import Outcome, study_sybil

GraphFile = Annotated[Path, Argument(exists=True, dir_okay=False, help="The graph.")]


@taking(SybilOptions)
def sybil(edges: GraphFile, as_json: Json = False, **options: Any) -> None:
    """Help Sybils evade LinLBP, as in Wang and Gong's sections 5 and 6.1.

    Example: shieldgraph study sybil facebook/edges.csv --selection rand --transfer lbp
    """
    settings = options_from(SybilOptions, options)
    emit(Result(study_sybil(_read(edges, settings.labels, settings.label_column), settings)), as_json, _show_sybil)


@taking(EvasionOptions)
def attribute(
    edges: GraphFile,
    users: Annotated[Path, Option(exists=True, dir_okay=False, help="A table with the users' values.")],
    name: Annotated[str | None, Option("--attribute", help="The column to hide, if --users has several.")] = None,
    public_share: Annotated[
        float | None, Option(help="Make this share of the known values public. Default: the file's flags, else 0.5.")
    ] = None,
    as_json: Json = False,
    **options: Any,
) -> None:
    """Hide each value of an attribute from LinLBP in turn, as in Wang and Gong's section 6.2.

    Example: shieldgraph study attribute lastfm/edges.csv --users lastfm/users.csv
    """
    settings = options_from(EvasionOptions, options)
    network = _read(edges, users, name, public_share=public_share, seed=settings.seed)
    (studied,) = network.attributes
    if public_share is None and not len(studied.private):
        studied = half_hidden(studied, settings.seed)
    outcomes = list(study_attribute(network.graph, studied, method_for(settings), settings))
    emit(Result(AttributeOutcome.from_values(settings.method, studied.name, outcomes)), as_json, _show_attribute)


def _read(edges: Path, users: PathLike | None, column: str | None, **reading: Any) -> Network:
    """With `users`, the network has exactly one attribute."""
    imported = read_network(edges, users, ReadOptions(attributes=listed(column), directed=False, **reading))
    for warning in imported.summary.warnings:
        warn(warning)
    names = [each.name for each in imported.network.attributes]
    if users and len(names) != 1:
        raise Refusal(f"The study takes one column of {users}; name one of these: {', '.join(names) or 'none'}.")
    return imported.network


def _show_sybil(result: Outcome) -> None:
    say(
        "{method} for {targets:,} targets, among {users:,} users with {friendships:,} friendships.".format(
            **vars(result)
        )
    )
    keys = "fnr_before", "fnr_after", "fpr_before", "fpr_after"
    table(
        ["detector", "FNR before", "FNR after", "FPR before", "FPR after"],
        [
            [name, *(getattr(rates, key) for key in keys)]
            for name, rates in [("linlbp", result), *result.transfer.items()]
        ],
    )
    say("{edits:,} edits ({added:,} added, {removed:,} removed) cost {cost:,.0f}.".format(**vars(result)))
    if result.friendless:
        say("Targets left with no friends, who count as detected: {friendless:,}.".format(**vars(result)))
    say("As in the paper, every edit is made: nobody declines a request.")
    say("Planning took {seconds:.2f} s.".format(**vars(result)))
    say(
        "The targets' clustering coefficient: {clustering_before:.3f}, then {clustering_after:.3f}.".format(
            **vars(result)
        )
    )


def _show_attribute(result: AttributeOutcome) -> None:
    keys = "holders", "inferred", "targets", "edits", "fnr_after", "named_after"
    table(
        [result.attribute, "private holders", "inferred", "targets", "edits", "FNR after", "still the top score"],
        [[row.value, *(getattr(row, key) for key in keys)] for row in [*result.values, result]],
    )
    say("Targets are drawn from the holders whom LinLBP infers (p > 0), so their FNR starts at 0.")
    say("As in the paper, every edit is made: nobody declines a request.")
