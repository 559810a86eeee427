"""Parts of the product that need libraries beyond the core."""

from importlib.util import find_spec

from shieldgraph.runtime.errors import Refusal


def require(extra: str, *modules: str) -> None:
    """Refuse unless these modules, which `extra` brings, are installed. Only their top-level names are looked up."""
    missing = [name for name in (module.partition(".")[0] for module in modules) if find_spec(name) is None]
    if missing:
        raise Refusal(
            f"This needs {' and '.join(missing)}, from the optional {extra} extra; "
            f'run pip install ".[{extra}]" in a clone of shieldgraph.'
        )
