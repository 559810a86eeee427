"""PyTorch Geometric, adapted to Python 3.15. Take its layers from here, and only if the `gnn` extra is installed."""

import typing
import warnings
from typing import Any

# torch-geometric 2.8.1 needs both adaptations below. This module can go once a release needs neither.

with warnings.catch_warnings():
    # On import it scripts two pooling classes that we never use, and torch warns that scripting is unsupported.
    warnings.filterwarnings("ignore", "`torch.jit.script` is not supported", FutureWarning)
    from torch_geometric import inspector
    from torch_geometric.nn import GAT, GCN, LabelPropagation
    from torch_geometric.utils import scatter

__all__ = ["GAT", "GCN", "LabelPropagation", "scatter"]


def _eval_type(value: Any, names: dict[str, Any]) -> Any:
    """The inspector's own `eval_type`, plus the `type_params` that Python 3.15 requires. Every layer calls it."""
    if isinstance(value, str):
        value = typing.ForwardRef(value)
    return typing._eval_type(value, names, None, type_params=())  # type: ignore[attr-defined]


inspector.eval_type = _eval_type
