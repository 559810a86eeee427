"""Results on standard output, everything else on standard error. Users' text is never read as markup."""

import json
import os
import re
import shutil
import sys
import textwrap
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any

lazy from rich.cells import cell_len
lazy from rich.console import Console
lazy from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

from shieldgraph.readers.remarks import printable
from shieldgraph.risk.by_value import FEWEST_HOLDERS, ValueExposure
from shieldgraph.risk.share import Share
from shieldgraph.runtime import progress
from shieldgraph.workflow.results import Result

OUTDATED = (
    "These results are outdated: they come from an earlier release, or a user has since been forgotten "
    "or an earlier snapshot advised. Run audit and recommend again."
)
_MOST_VALUES = 8
print_failures: list[str] = []


def emit[Answer](result: Result[Answer], as_json: bool, show: Callable[[Answer], None]) -> None:
    """The work is done and stored by now, so a failure to print must not pass for a refusal."""
    try:
        if as_json:
            print(json.dumps(result, indent=2, allow_nan=False))
        else:
            show(result.record)
        sys.stdout.flush()
    except OSError as error:
        discard_output()
        if not isinstance(error, BrokenPipeError):  # Its reader has seen enough.
            print_failures.append(str(error.strerror or error).lower())


def discard_output() -> None:
    """Or Python would fail on it again at exit."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


_after_gap = True


def say(text: str = "") -> None:
    """A line; empty ones in a row merge."""
    global _after_gap
    if text or not _after_gap:
        print(printable(text))
    _after_gap = not text


def paragraph(text: str) -> None:
    """Prose, which a terminal shows wrapped, and a file keeps on one line."""
    width = min(shutil.get_terminal_size().columns, 100)
    indent = " " * len(marker[0]) if (marker := re.match(r"(-|\d+\.) ", text)) else ""
    lines = textwrap.wrap(text, width, subsequent_indent=indent, break_long_words=False, break_on_hyphens=False)
    for line in lines if lines and sys.stdout.isatty() else [text]:
        say(line)


def warn(text: str, label: str = "Warning") -> None:
    print(f"{label}: {printable(text)}", file=sys.stderr)


def table(headers: Sequence[str], rows: Iterable[Sequence[object]], title: str = "") -> None:
    """Words to the left, figures to the right. No cell is ever cut or wrapped."""
    body = [[printable(_cell(cell)) for cell in row] for row in rows]
    columns = []
    for header, *cells in zip(map(printable, headers), *body, strict=True):
        width = max(map(cell_len, [header, *cells]))
        figures = all(cell.lstrip("+-")[:1] in "0123456789" for cell in cells)
        padded = [(cell, " " * (width - cell_len(cell))) for cell in [header, "-" * width, *cells]]
        columns.append([space + cell if figures else cell + space for cell, space in padded])
    say()
    if title:
        say(title)
    for line in zip(*columns, strict=True):
        say(("  " + "  ".join(line)).rstrip())
    say()


def show_by_value(attribute: str, values: Sequence[ValueExposure], whose: str, title: str) -> None:
    """The most exposed first. Those with few holders come after the others, whose shares say more."""
    ordered = sorted(values, key=lambda each: each.users < FEWEST_HOLDERS)
    rows = [
        [
            each.value,
            each.users,
            *(f"{share:.1%}" for share in (each.exposed_share, each.named_share, each.hiding_share)),
        ]
        for each in ordered[:_MOST_VALUES]
    ]
    if len(values) > 1:
        more = f" ({len(rows)} of {len(values):,}; --json has all)" * (len(values) > len(rows))
        table([attribute, f"{whose} holders", "exposed", "named", "of all holders, hiding"], rows, f"{title}{more}:")
        if any(each.named_share > each.exposed_share + 0.5 for each in ordered[:_MOST_VALUES]):
            say("To be named is not to be exposed: even a blind guess names all who hold the commonest value.")


def _cell(value: object) -> str:
    if value is None:
        return "-"
    if isinstance(value, float):
        return f"{value:.3f}"
    return f"{value:,}" if type(value) is int else str(value)


@contextmanager
def progress_bars() -> Iterator[None]:
    """Show the library's progress while it lasts, if someone is watching."""
    if not sys.stderr.isatty():
        yield
        return
    columns = TextColumn("{task.description}", markup=False), BarColumn(), TimeElapsedColumn()
    bars = Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False)

    def display(items: Iterable[Any], label: str, total: int | None) -> Iterator[Any]:
        with ExitStack() as undo:
            if not bars.tasks:
                undo.enter_context(bars)
            task = bars.add_task(printable(label), total=total)
            undo.callback(bars.remove_task, task)
            for item in items:
                yield item
                bars.advance(task)

    try:
        with progress.shown_by(display):
            yield
    finally:
        if bars.tasks:
            bars.stop()


def show_skipped(obstacles: Mapping[str, str]) -> None:
    for name, obstacle in obstacles.items():
        say(f"Cannot assess {name}: {obstacle}.")


def with_interval(share: Share) -> str:
    return f"{share.share:.1%} ({100 * share.low:.1f}-{100 * share.high:.1f})"
