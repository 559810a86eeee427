"""The command for the influence paper's experiments."""

from collections import defaultdict
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from shieldgraph.cli.printing import emit, say, table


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
    model: Annotated[list[str] | None, Option(help="gcn or sgc; repeat for several. Default: both.")] = None,
    layers: Annotated[list[int] | None, Option(help="The model's depth; repeat for several. Default: 2, 4.")] = None,
    variant: Annotated[
        list[str] | None,
        Option(help="ota-kl, ota-ul, iter-kl, iter-ul, ours-scores or ours-weights; repeat for several. Default: all."),
    ] = None,
    budget: Annotated[list[int] | None, Option(help="Edits a target; repeat for several. Default: 1 to 6.")] = None,
    targets: Annotated[int, Option(help="Correctly classified nodes to attack.")] = 100,
    per_class: Annotated[int, Option(help="Training nodes of each class; at most half of a class is taken.")] = 20,
    epochs: Annotated[int, Option(help="Training steps.")] = 200,
    transfer: Annotated[bool, Option(help="Try the edits against 2-layer models on GAT and JK-Net too.")] = True,
    seed: Annotated[int, Option(help="Fixes the training nodes, the models and the targets.")] = 0,
    runs: Annotated[int, Option(help="Average over this many seeds, from --seed on.")] = 1,
    as_json: Annotated[bool, Option("--json", help="Print the result as JSON.")] = False,
) -> None:
    """Attack graph neural networks by label influence. Needs the gnn extra.

    Example: shieldgraph study gnn cora/edges.csv --users cora/users.csv --features cora/features.npz
    """
    from shieldgraph.studies.gnn import GnnStudy
    from shieldgraph.studies.gnn_data import read_dataset

    study = GnnStudy(
        models=model or GnnStudy.models,
        layers=layers or GnnStudy.layers,
        variants=variant or GnnStudy.variants,
        budgets=budget or GnnStudy.budgets,
        targets=targets,
        per_class=per_class,
        epochs=epochs,
        transfer=transfer,
        seed=seed,
        runs=runs,
    )
    emit(study.run(read_dataset(edges, users, features, attribute)), as_json, _show)


def _show(result: dict[str, Any]) -> None:
    say("Each cell is the share of targets that lost their class / the share that became the wanted class.")
    for victim in result["victims"]:
        attacks = _by_variant(result["attacks"], victim)
        budgets = [row["budget"] for row in next(iter(attacks.values()))]
        table(
            ["variant", *(f"budget {budget}" for budget in budgets), f"ms a target at {budgets[-1]}"],
            [[name, *map(_shares, rows), 1000 * rows[-1]["seconds_per_target"]] for name, rows in attacks.items()],
            f"{victim['model']}, {victim['layers']} layers: accuracy {victim['accuracy']:.3f}, "
            f"{victim['targets']:g} targets",
        )
        if transfers := _by_variant(result["transfer"], victim):
            first = next(iter(transfers.values()))
            table(
                ["variant", *(row["to"] for row in first)],
                [
                    ["wrong before any edit", *(f"{row['wrong_before']:.2f}" for row in first)],
                    *([name, *map(_shares, rows)] for name, rows in transfers.items()),
                ],
                f"The same edits on other models, at budget {budgets[-1]}",
            )


def _by_variant(rows: list[dict[str, Any]], victim: dict[str, Any]) -> dict[str, list[dict[str, Any]]]:
    groups = defaultdict(list)
    for row in rows:
        if (row["model"], row["layers"]) == (victim["model"], victim["layers"]):
            groups[row["variant"]].append(row)
    return groups


def _shares(row: dict[str, Any]) -> str:
    return f"{row['lost_class']:.2f} / {row['became_wanted']:.2f}"
