"""A folder of part files, as Spark, Hive and Dask write them, is one table."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from dataclasses import replace
from functools import partial
from pathlib import Path
from urllib.parse import unquote

import pyarrow as pa

from shieldgraph.readers.table import Block, Layout, Table
from shieldgraph.runtime.errors import Refusal

type Opener = Callable[[Path, Layout], AbstractContextManager[Table]]


def part_files(folder: Path) -> list[Path]:
    """Not the markers and checksums beside them."""
    files = sorted(file for file in folder.rglob("*") if file.is_file() and file.stat().st_size)
    return [file for file in files if not any(name[0] in "._" for name in file.relative_to(folder).parts)]


def folder_table(folder: Path, layout: Layout, open_part: Opener) -> Table:
    if not (files := part_files(folder)):
        raise Refusal(f"{folder} is a folder with no part files in it.")
    with open_part(files[0], layout) as first:
        keys = list(_partition(folder, files[0])) if first.header else []

    def column(block: Block, values: list[str], at: int) -> pa.Array:
        if at < first.width:
            return block.column(at)
        return pa.repeat(pa.scalar(values[at - first.width], pa.large_string()), len(block.lines))

    def blocks() -> Iterator[Block]:
        for file in files:
            with open_part(file, layout if first.header else replace(layout, header=False)) as part:
                if part.width != first.width or part.header not in (None, first.header):
                    raise Refusal(f"{file} has other columns than {files[0]}, so the folder is not one table.")
                values = [_partition(folder, file).get(key, "") for key in keys]
                yield from (replace(block, column=partial(column, block, values)) for block in part.blocks)

    return Table(str(folder), first.header and [*first.header, *keys], first.width + len(keys), blocks())


def _partition(folder: Path, file: Path) -> dict[str, str]:
    """A folder named city=Oslo stands for a column."""
    pairs = (name.partition("=") for name in file.relative_to(folder).parent.parts if "=" in name)
    return {key: unquote(value).replace("__HIVE_DEFAULT_PARTITION__", "") for key, _, value in pairs}
