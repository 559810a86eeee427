"""What can be asked of the experiments. The defaults are the papers', where they state them."""

from collections.abc import Sequence
from dataclasses import dataclass

from shieldgraph.options import MOST_LAYERS, Budgeted, Detecting, PathLike, Seeded, option
from shieldgraph.runtime.errors import Refusal

PAPERS_DETECTORS = ("jwp", "lbp", "rw", "line", "deepwalk", "node2vec", "gcn")
VICTIMS = ("gcn", "sgc")


@dataclass(frozen=True, kw_only=True)
class EvasionOptions(Detecting, Budgeted):
    targets: int = option(100, "The most users who are to evade detection; in the attribute study, for each value.")
    method: str = option("pgd", "One of {methods}.")
    multiplier: float | None = option(
        None, "pgd's λ at w = 0.05. Default: 1,000; categorical costs, 10,000.", "--lambda"
    )
    rate: float | None = option(None, "pgd's η. Default: 0.1.", "--eta")
    cutoff: float | None = option(
        None, "pgd keeps entries above this (the paper: 0.5). Default: as many as they sum to."
    )
    both_ends: bool = option(False, "pgd holds K for the users whom targets pick too, as in recommend.", "--both-ends")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.method != "pgd" and (self.multiplier, self.rate, self.cutoff) != (None, None, None):
            raise Refusal(f"--lambda, --eta and --cutoff are for --method pgd, not {self.method}.")
        _at_least_one({"targets": self.targets})


@dataclass(frozen=True)
class Knowledge:
    """What the Sybils' owner knows of the detector (sections 4.2 to 4.5): by default, everything."""

    substitute_theta: float | None = option(None, "Plan with this θ.")
    substitute_weight: float | None = option(None, "Plan with this w.")
    substitute_training: int | None = option(None, "Plan with another training set, of this size in all.")
    known_share: float = option(1.0, "Plan on the Sybils and this share of the other users.")

    def __post_init__(self) -> None:
        for name, most in (("substitute_theta", 1), ("substitute_weight", 0.5), ("known_share", 1)):
            if (given := getattr(self, name)) is not None and not 0 < given <= most:
                raise Refusal(f"--{name.replace('_', '-')} must be above 0 and at most {most}, not {given}.")
        if self.substitute_training is not None and self.substitute_training < 2:
            raise Refusal(f"--substitute-training must be at least 2, not {self.substitute_training}.")


@dataclass(frozen=True, kw_only=True)
class SybilOptions(EvasionOptions):
    selection: str = option("cc", "How targets are chosen: rand, cc or close.")
    max_loss: float = option(1.0, "The largest share of their friends that anyone loses.")
    costs: str = option("equal", "equal, uniform or categorical.")
    training: int = option(100, "Labelled users of each kind.")
    cross_edges: int = option(10_000, "Random edges between the graph and its mirror image.")
    transfer: Sequence[str] = option((), f"Try the edits on this attacker too. all: {', '.join(PAPERS_DETECTORS)}.")
    knowledge: Knowledge = Knowledge()
    labels: PathLike | None = option(None, "Ids and labels, in place of mirroring; targets then start out detected.")
    label_column: str | None = option(None, "If --labels has several.")
    sybil_value: str = option("sybil", "The Sybils' label; any other is benign.")

    def __post_init__(self) -> None:
        super().__post_init__()
        _at_least_one({"training": self.training})


@dataclass(frozen=True, kw_only=True)
class GnnOptions(Seeded):
    models: Sequence[str] = option(VICTIMS, "gcn or sgc; repeat for several.", "--model")
    layers: Sequence[int] = option((2, 4), "The model's depth; repeat for several.")
    variants: Sequence[str] = option(
        (), "ota-kl, ota-ul, iter-kl, iter-ul, ours-scores or ours-weights. Default: all.", "--variant"
    )
    budgets: Sequence[int] = option((1, 2, 3, 4, 5, 6), "Edits a target; repeat for several.", "--budget")
    targets: int = option(100, "Correctly classified nodes to attack.")
    per_class: int = option(20, "Training nodes of each class; at most half of a class is taken.")
    epochs: int = option(200, "Training steps.")
    transfer: bool = option(True, "Try the edits against 2-layer models on GAT and JK-Net too.")
    runs: int = option(1, "Average over this many seeds, from --seed on.")

    def __post_init__(self) -> None:
        super().__post_init__()
        _at_least_one({"layers": min(self.layers), "budget": min(self.budgets), "targets": self.targets})
        if max(self.layers) > MOST_LAYERS:
            raise Refusal(f"--layers must be at most {MOST_LAYERS}, not {max(self.layers)}.")
        _at_least_one({"per-class": self.per_class, "epochs": self.epochs, "runs": self.runs})


def _at_least_one(counts: dict[str, int]) -> None:
    for name, count in counts.items():
        if count < 1:
            raise Refusal(f"--{name} must be at least 1, not {count}.")
