"""A table from values to wider ones, such as from cities to regions."""

from collections.abc import Sequence

from shieldgraph.model import Attribute
from shieldgraph.options import Tabular
from shieldgraph.readers.guessing.values import folded, folded_texts
from shieldgraph.readers.opening import opened_table
from shieldgraph.readers.parsers.source import Encoding
from shieldgraph.readers.remarks import Remarks, listed, shown
from shieldgraph.readers.table import Layout, find_column, plain
from shieldgraph.runtime.errors import Refusal


def read_coarsening(given: Tabular, attributes: Sequence[Attribute], encoding: str) -> dict[str, dict[str, str]]:
    """By attribute. The header may name it, or a column `attribute` may; or else the values themselves tell."""
    spellings = {each.name: dict(zip(folded_texts(each.values), each.values, strict=True)) for each in attributes}
    names = {plain(name): name for name in spellings}

    def is_header(row: Sequence[str]) -> bool:
        return not any(cell in known for cell in folded_texts(row[:1]) for known in spellings.values()) and (
            find_column(row, [*names, "attribute", "value", "from", "old"]) is not None
        )

    layout = Layout(is_header, lambda *_: False, title="The table of wider values")
    with opened_table(given, layout, Encoding(encoding), Remarks()) as table:
        owner = find_column(table.header or (), ["attribute"])
        columns = [at for at in range(table.width) if at != owner]
        if len(columns) != 2:
            raise Refusal(f"{table.name} must have two columns: a value, and the wider one that it becomes.")
        heading = names.get(plain(table.header[columns[0]])) if table.header else None
        wider: dict[str, dict[str, str]] = {}
        for block in table.blocks:
            owners = [heading] * len(block.lines) if owner is None else block.required(owner, "attribute").to_pylist()
            values, targets = folded(block.required(columns[0], "value")), block.required(columns[1], "wider value")
            for line, named, value, target in zip(
                block.lines, owners, values.to_pylist(), targets.to_pylist(), strict=True
            ):
                for name, known in spellings.items():
                    meant = value in known and (named is None or plain(named) == plain(name))
                    if meant and wider.setdefault(name, {}).setdefault(known[value], target) != target:
                        raise Refusal(f"{block.where} {line}: {shown(known[value])} got another wider value above.")
    if not wider:
        raise Refusal(f"No value in the first column of {table.name} is one of {listed(spellings)}.")
    if len(wider) > 1 and owner is None:
        raise Refusal(f"{table.name} has values of {listed(wider)}; head its first column with the one that is meant.")
    return wider
