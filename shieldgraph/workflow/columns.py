"""For a release: which attributes are secrets, and which columns may be published."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from shieldgraph.model import NONE, Attribute, Graph, Labels, numbers_in
from shieldgraph.options import AuditOptions, ReleaseOptions
from shieldgraph.readers.guessing.identifiers import names_people
from shieldgraph.readers.guessing.values import folded
from shieldgraph.readers.numbering import places
from shieldgraph.risk.audit.ranges import as_assessed
from shieldgraph.risk.release.rows import FEWEST, is_mostly_rare
from shieldgraph.runtime.errors import Refusal
from shieldgraph.store import summaries
from shieldgraph.workflow.session import Session

_CODE = re.compile(r"\d{1,4}")  # A number so short may equal an id by chance.


@dataclass(frozen=True, eq=False)
class Columns:
    attributes: list[Attribute]
    """All of them, with exact values. One that is to stay secret is private for everyone."""
    assessed: dict[str, Attribute]
    """The same, with ordered numbers in ranges."""
    admitted: dict[str, Labels]
    """The public values that may be published."""
    left_out: dict[str, str]
    """The other columns, each with the reason."""

    @property
    def secrets(self) -> list[Attribute]:
        """A name is not guessed from a graph like a value. Whether people can be recognised is measured apart."""
        private = [each for each in self.assessed.values() if each.private]
        return [each for each in private if not names_people(each.name)] or private


def columns_for(session: Session, options: ReleaseOptions) -> Columns:
    """A column is published only if something admits it: a flag, or its name."""
    stored, imported = session.stored, summaries.imported(session.snapshot)
    secret, wanted = (
        {each.name for each in stored.attributes(names)} if names else set()
        for names in (options.attributes, options.publish)
    )
    if not (secret or any(each.private for each in stored.attributes())):
        secret = {
            each.name for each in stored.attributes() if each.name.casefold() in map(str.casefold, imported.asked)
        } - wanted
        if not secret:
            raise Refusal(
                f"Cannot release {session.path}: no value is private. Name what must stay secret with --attribute, "
                "or import with a `public` column or --public-share."
            )
    # An attribute that has its own private users is protected for them.
    secret -= {each.name for each in stored.attributes() if each.private}
    for name in secret & wanted:
        raise Refusal(f"{name} cannot both stay secret, by --attribute, and be published, by --publish.")

    everyone, audits = np.ones(stored.graph.user_count, bool), summaries.audits(session.snapshot)
    attributes = [each.hiding(everyone) if each.name in secret else each for each in stored.attributes()]
    assessed = {
        each.name: in_ranges(each, stored.graph, audits[each.name].settings if each.name in audits else AuditOptions())
        for each in attributes
    }
    ids = folded(pa.concat_arrays([stored.ids, stored.absent_ids]))
    admitted, left_out = {}, {}
    for each in attributes:
        named = each.name in wanted or each.name.casefold() in map(str.casefold, imported.asked)
        flagged = bool(imported.flags.get(each.name) or each.private)
        shown = _without_ids(each, stored.graph, ids)
        if not each.public:
            left_out[each.name] = "it is secret"
        elif not shown:
            left_out[each.name] = "its values are users' ids"
        elif is_mostly_rare(shown):
            left_out[each.name] = f"most of its values are shown by fewer than {FEWEST} people"
        elif names_people(each.name) and each.name not in wanted:
            left_out[each.name] = "it seems to name people; if it does not, --publish admits it"
        elif not (flagged or named):
            left_out[each.name] = "no flag says who shows it; --publish admits it"
        else:
            admitted[each.name] = shown
    return Columns(attributes, assessed, admitted, left_out)


def in_ranges(attribute: Attribute, graph: Graph, options: AuditOptions) -> Attribute:
    """The public values decide the ranges. Where there are none, the private ones must."""
    if attribute.public:
        return as_assessed(attribute, graph, options)
    shown = as_assessed(replace(attribute, public=attribute.private, private=attribute.public), graph, options)
    return replace(shown, public=shown.private, private=shown.public, numbers=None)


def _as_ids(values: Sequence[str]) -> list[str]:
    """A spreadsheet writes the id 700252 as 700252.0, 700,252 or 7.00252E+5."""
    numbers = numbers_in(values)
    return [
        text if text.isdecimal() or number % 1 != 0 else f"{number:.0f}"
        for text, number in zip(values, numbers, strict=True)
    ]


def _without_ids(attribute: Attribute, graph: Graph, ids: pa.Array) -> Labels:
    """A value may be a person, such as a manager. If half are, so are the rest, though they were erased."""
    public, texts = attribute.public, _as_ids(attribute.values)
    people, as_written = (places(folded(pa.array(each, pa.large_string())), ids) for each in (texts, attribute.values))
    people = np.where(people == NONE, as_written, people)
    named = people[public.values]
    users, named = (each[(named != NONE) & (named < graph.user_count)] for each in (public.users, named))
    # Short numbers are codes, unless their holders know the users who have those ids.
    known = graph.are_friends(users, named).sum() > 0.2 * len(users) + 3 * graph.degrees[named].sum() / graph.user_count
    personal = (people != NONE) & (known | ~np.array([bool(_CODE.fullmatch(text)) for text in texts], bool))
    mostly = max(personal[public.by_frequency].mean(), personal[public.values].mean()) >= 0.5 if public else False
    return public.among(np.flatnonzero(~(personal | mostly)))
