"""Letters: to one user, or to all whom a run advised."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache, partial
from itertools import islice

import pyarrow as pa

from shieldgraph.options import LetterOptions
from shieldgraph.report.letter import Letter, letter
from shieldgraph.report.stationery import Stationery
from shieldgraph.risk.residual.case import Case
from shieldgraph.risk.residual.summary import RunSummary
from shieldgraph.runtime.errors import Refusal
from shieldgraph.store import summaries
from shieldgraph.store.cases import load_cases, load_unexposed
from shieldgraph.store.people import has_names, name_of
from shieldgraph.workflow.session import Session
lazy from shieldgraph.readers.parsers.source import Encoding, opened

_ADVICE = pa.schema((name, pa.large_string()) for name in ("user", "status", "text"))


def stationery(session: Session, options: LetterOptions) -> Stationery:
    template = None
    if options.template is not None:
        with opened(options.template, Encoding()) as source:
            template = source.text(growth=8)
    own = Stationery(profile_url=options.profile_url, template=template)
    return replace(own, name_of=cache(partial(name_of, session.db))) if has_names(session.db) else own


def stored_letter(
    session: Session, user: str, names: Sequence[str], number: int | None, options: LetterOptions
) -> Letter | None:
    """None where it takes a plan, or an audit, that is not stored."""
    run = summaries.run(session.snapshot, number)
    case = stored_case(session, run, user, names) or _unexposed(session, run, user, names)
    return letter(case, stationery(session, options)) if case else None


def stored_case(session: Session, run: RunSummary | None, user: str, names: Sequence[str]) -> Case | None:
    """None unless the run still stands, and has something to say to the user on these attributes."""
    case = next(load_cases(session.snapshot, run, user), None) if run and not run.outdated else None
    if case and names:
        wanted = {each.name for each in session.stored.attributes(names)}
        case = replace(case, concerns=[each for each in case.concerns if each.attribute in wanted])
    return case if case and case.status else None


def _unexposed(session: Session, run: RunSummary | None, user: str, names: Sequence[str]) -> Case | None:
    stored = session.stored
    wanted = [each.name for each in stored.attributes(names)] if names else sorted(stored.attribute_keys)
    return load_unexposed(session.snapshot, run, user, wanted)


def advice_table(session: Session, run: RunSummary, options: LetterOptions) -> pa.Table:
    if run.outdated:
        raise Refusal(f"Run {run.run} is outdated, so its letters may be wrong; run recommend again.")
    own = stationery(session, options)
    letters = (vars(letter(case, own)) for case in load_cases(session.snapshot, run))
    batches = iter(lambda: list(islice(letters, 10_000)), [])
    return pa.Table.from_batches([pa.RecordBatch.from_pylist(rows, _ADVICE) for rows in batches], _ADVICE)
