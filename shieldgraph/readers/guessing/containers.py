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
    r"(^|/)([._]|(readme|licen[cs]e|citation|citing)(\.txt|\.cff)?$|readme\.|thumbs\.db|desktop\.ini)"
    r"|\.(md|pdf|html?|png|jpe?g)$",
    re.IGNORECASE,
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
    # Both edges_1.csv and lastfm_edges.csv have a usual name, so beside edges.csv they are its rivals.
    usual = [
        file
        for file in data
        if {*layout.sheets} & {_stem(file), *re.findall("[a-z]+", PurePosixPath(file).stem.lower())}
    ]
    return _only(name, "files", usual or data, {"unpacking it": "lets you name one, or their folder if they are parts"})


def _likely(name: str, kind: str, titles: Sequence[str], layout: Layout, remedies: Remedies) -> str:
    return _only(name, kind, [each for each in titles if _stem(each) in layout.sheets] or titles, remedies)


def _only(name: str, kind: str, titles: Sequence[str], remedies: Remedies) -> str:
    if not titles:
        raise Refusal(f"{name} has no rows.")
    if len(titles) > 1:
        raise Ambiguous(f"{name} has several {kind} that could be meant, {listed(titles)}", remedies)
    return titles[0]


def _stem(title: str) -> str:
    return plain(PurePosixPath(title).name.partition(".")[0])
