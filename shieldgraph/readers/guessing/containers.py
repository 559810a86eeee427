"""Which of a workbook's sheets, a database's tables or an archive's files is meant: the only one, or by its name."""

import re
from collections.abc import Sequence
from pathlib import PurePosixPath

from shieldgraph.readers.guessing.ambiguity import Ambiguous, Remedies
from shieldgraph.readers.guessing.header import SAMPLE_ROWS, named_header
from shieldgraph.readers.parsers.workbook import Sheet
from shieldgraph.readers.remarks import listed, shown
from shieldgraph.readers.table import Layout, plain
from shieldgraph.runtime.errors import Refusal

_NO_DATA = re.compile(
    r"(^|/)(\.|_|readme|licen[cs]e|citation|citing|thumbs\.db|desktop\.ini)|\.(md|pdf|html?|png|jpe?g)$", re.IGNORECASE
)


def likely_sheet(name: str, sheets: Sequence[Sheet], layout: Layout, asked: str | None) -> Sheet:
    if asked:
        for sheet in sheets:
            if sheet.title.strip().casefold() == asked.strip().casefold():
                return sheet
        raise Refusal(f"{name} has no sheet {shown(asked)} for --sheet; it has {listed(s.title for s in sheets)}.")
    tops = {sheet.title: top for sheet in sheets if sheet.visible and (top := sheet.top(SAMPLE_ROWS))}
    headed = [title for title, top in tops.items() if named_header(top, layout) is not None]
    tabular = headed or [title for title, top in tops.items() if len(top[-1]) >= layout.least_width] or [*tops]
    title = _likely(name, "sheets", tabular, layout, {"--sheet": "names one"})
    return next(sheet for sheet in sheets if sheet.title == title)


def likely_table(name: str, tables: Sequence[str], layout: Layout) -> str:
    return _likely(name, "tables", tables, layout, {f"--{layout.query_option}": "names one, or gives a query"})


def likely_file(name: str, files: Sequence[str], layout: Layout) -> str:
    data = [file for file in files if not _NO_DATA.search(file.removeprefix("./"))]
    return _likely(
        name, "files", data, layout, {"unpacking it": "lets you name one, or their folder if they are parts"}
    )


def _likely(name: str, kind: str, titles: Sequence[str], layout: Layout, remedies: Remedies) -> str:
    if not titles:
        raise Refusal(f"{name} has no rows.")
    usual = [each for each in titles if plain(PurePosixPath(each).name.partition(".")[0]) in layout.sheets]
    if len(likely := usual or titles) > 1:
        raise Ambiguous(f"{name} has several {kind} that could be meant, {listed(likely)}", remedies)
    return likely[0]
