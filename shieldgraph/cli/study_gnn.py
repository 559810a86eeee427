"""The command for the influence paper's experiments."""

from dataclasses import asdict
from pathlib import Path
from statistics import fmean
from typing import Annotated, Any

from typer import Argument, Option

from shieldgraph.cli.options import Json, taking
from shieldgraph.cli.printing import emit, say, table
from shieldgraph.options import options_from
from shieldgraph.studies.options import GnnOptions
from shieldgraph.workflow.results import Result
lazy from shieldgraph.studies.gnn import Figures, Subject, study_gnn
lazy from shieldgraph.studies.gnn_data import read_dataset


@taking(GnnOptions)
def gnn(
    edges: Annotated[Path, Argument(exists=True, dir_okay=False, help="The graph.")],
    users: Annotated[Path, Option(exists=True, dir_okay=False, help="A table with each node's class.")],
    features: Annotated[
        Path | None,
        Option(
            exists=True,
            dir_okay=False,
            help="A SciPy sparse .npz or a NumPy .npy matrix whose rows follow --users. Default: one-hot node ids.",
        ),
    ] = None,
    attribute: Annotated[str | None, Option(help="The column of classes, if --users has several.")] = None,
    as_json: Json = False,
    **options: Any,
) -> None:
    """Attack graph neural networks by label influence. Needs the gnn extra.

    Example: shieldgraph study gnn cora/edges.csv --users cora/users.csv --features cora/features.npz
    """
    settings = options_from(GnnOptions, options)
    measures = study_gnn(read_dataset(edges, users, features, attribute), settings)
    means = {subject: {key: fmean(run[key] for run in runs) for key in runs[0]} for subject, runs in measures.items()}
    tables: dict[str, list[object]] = {"victims": [], "attacks": [], "transfer": []}
    for subject, runs in measures.items():
        row = {key: part for key, part in subject._asdict().items() if part is not None} | means[subject]
        tables["transfer" if subject.to else "attacks" if subject.variant else "victims"].append(
            row | {"by_seed": runs}
        )
    emit(Result(means, {"settings": asdict(settings), **tables}), as_json, _show)


def _show(means: dict[Subject, Figures]) -> None:
    say("Each cell is the share of targets that lost their class / the share that became the wanted class.")
    say("As in the paper, every edit is made: nobody declines a request.")
    variants, budgets, others = ([*filter(None, dict.fromkeys(column))] for column in [*zip(*means, strict=True)][2:])
    for victim in (subject for subject in means if not subject.variant):
        tried = {name: victim._replace(variant=name, budget=budgets[-1]) for name in variants}
        table(
            ["variant", *(f"budget {budget}" for budget in budgets), f"ms a target at {budgets[-1]}"],
            [
                [
                    name,
                    *(_shares(means[last._replace(budget=each)]) for each in budgets),
                    1000 * means[last]["seconds_per_target"],
                ]
                for name, last in tried.items()
            ],
            "{0.model}, {0.layers} layers: accuracy {accuracy:.3f}, {targets:g} targets".format(
                victim, **means[victim]
            ),
        )
        if others and tried[variants[0]]._replace(to=others[0]) in means:
            rows = {name: [means[last._replace(to=other)] for other in others] for name, last in tried.items()}
            before = ["wrong before any edit", *(f"{row['wrong_before']:.2f}" for row in rows[variants[0]])]
            title = f"The same edits on other models, at budget {budgets[-1]}"
            table(["variant", *others], [before, *([name, *map(_shares, rows[name])] for name in rows)], title)


def _shares(row: Figures) -> str:
    return f"{row['lost_class']:.2f} / {row['became_wanted']:.2f}"
