"""Publish a graph: protect everyone, write the files, attack them, and keep them only if they hold."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pyarrow as pa

from shieldgraph.defences.options import AdviceOptions
from shieldgraph.model import NONE, Attribute, Graph, PublicView, Steps, holders
from shieldgraph.options import AuditOptions, LimitOptions, ReleaseOptions
from shieldgraph.readers.numbering import places
from shieldgraph.readers.package import read_package
from shieldgraph.readers.values import folded
from shieldgraph.report.datasheet import Changes, Datasheet
from shieldgraph.report.usefulness import compared
from shieldgraph.risk.audit.ranges import as_assessed
from shieldgraph.risk.residual.audience import everyone_private
from shieldgraph.risk.residual.publishing import Leak, attempts, leaks_in, leaks_of
from shieldgraph.risk.residual.summary import RunSummary
from shieldgraph.runtime.errors import Refusal
from shieldgraph.store import summaries
from shieldgraph.store.runs import load_steps
from shieldgraph.workflow.advising import run_settings, store_run
from shieldgraph.workflow.auditing import assessment_for, attack_on, with_private_users
from shieldgraph.workflow.limits import read_limits
from shieldgraph.workflow.session import Session
from shieldgraph.writers.files import drafts_for
from shieldgraph.writers.graphs import write_graph
from shieldgraph.writers.package import DATASHEET, EDGES, FILES, MANIFEST, USERS, pseudonyms, users_table
from shieldgraph.writers.tables import write_table


@dataclass(frozen=True)
class Released(Datasheet):
    run: int
    files: list[str]
    key: str | None


@dataclass(frozen=True)
class _Package:
    view: PublicView
    names: pa.Array
    leaks: dict[str, Leak]


def release(session: Session, folder: Path, options: ReleaseOptions) -> Released:
    _check_places(folder, options)
    _check_flags(session)
    attributes, skipped = with_private_users(session, ())
    with drafts_for(folder, FILES, [each for name in FILES for each in session.protected(folder / name)]) as drafts:
        if options.run is None:
            run, steps, package = _from_own_run(session, attributes, skipped, drafts, options)
        else:
            run, steps, package = _from_run(session, attributes, drafts, options)
        sheet = _datasheet(session, run, steps, package)
        drafts[DATASHEET].write_bytes(sheet.page().encode())
        digests = {name: _sha256(drafts[name]) for name in (EDGES, USERS, DATASHEET)}
        drafts[MANIFEST].write_bytes(json.dumps({**asdict(sheet), "sha256": digests}, indent=2).encode() + b"\n")
        if options.key:
            key = pa.table([session.stored.ids, package.names], ["user", "pseudonym"]).sort_by("user")
            write_table(key, options.key, session.protected(Path(options.key)))
    files = [str(folder / name) for name in FILES]
    return Released(**vars(sheet), run=run.run, files=files, key=str(options.key) if options.key else None)


def _check_places(folder: Path, options: ReleaseOptions) -> None:
    if options.key and Path(options.key).resolve().is_relative_to(folder.resolve()):
        raise Refusal(f"The key must not go into the package; give --key a file outside {folder}.")
    if options.key and not Path(options.key).resolve().parent.is_dir():
        raise Refusal(f"{options.key} cannot be written: its folder does not exist.")
    if folder.exists() and not folder.is_dir():
        raise Refusal(f"{folder} is not a folder.")
    present = {file.name for file in folder.iterdir()} if folder.exists() else set()
    if others := sorted(present - {*FILES}):
        raise Refusal(f"{folder} holds {others[0]}, which would be published with the package; pick an empty folder.")
    if present and not (options.replace and MANIFEST in present):
        remedy = "--replace overwrites it" if MANIFEST in present else "pick an empty folder"
        raise Refusal(f"{folder} already holds {min(present)}; {remedy}.")


def _check_flags(session: Session) -> None:
    """Import refuses a snapshot that has lost a flag column, but an earlier release may have stored one."""
    known = [each for each in summaries.snapshots(session.db) if each.key <= session.snapshot.key]
    for name, counts in summaries.imported(session.snapshot).attributes.items():
        if not counts.private and counts.public and (before := summaries.last_private(known, name)):
            raise Refusal(
                f"Every {name} is public here, though some were private in {before.name}; "
                "import this snapshot again, with its flag column or with --now-public."
            )


def _from_own_run(
    session: Session,
    attributes: Sequence[Attribute],
    skipped: dict[str, str],
    drafts: Mapping[str, Path],
    options: ReleaseOptions,
) -> tuple[RunSummary, Steps, _Package]:
    # With less room more users are left out, and with more loss allowed the cheapest twins are those with no friends.
    budget = max(100, int(2.5 * session.stored.graph.degrees.mean()))
    limits = LimitOptions(budget=budget, max_loss=1.0 if options.remove_only else 0.5, remove_only=options.remove_only)
    asked = AdviceOptions(limits=limits, seed=options.seed)
    audience = everyone_private(assessment_for(session, attributes, options.seed, store=True), False)
    request = audience.request(read_limits(session, asked, asked.files), options.seed)
    for evaluation in attempts(audience, request):
        if not _clear(leaks := leaks_of(evaluation)):
            package = _written(session, evaluation.steps, attributes, drafts, options.seed)
            if not _clear(leaks := package.leaks):
                settings = replace(
                    run_settings(asked, request), audience="everyone", fallback="unlist", for_release=True
                )
                return store_run(session, attributes, skipped, evaluation, settings), evaluation.steps, package
    raise _refusal(leaks, "even with every private user's friendships and public values taken out")


def _from_run(
    session: Session, attributes: Sequence[Attribute], drafts: Mapping[str, Path], options: ReleaseOptions
) -> tuple[RunSummary, Steps, _Package]:
    run = summaries.run(session.snapshot, options.run)
    assert run
    if run.outdated:
        raise Refusal(f"Run {run.run} is outdated; without --run, release makes a new one.")
    if options.remove_only and run.additions:
        raise Refusal(f"Run {run.run} adds friendships, so it cannot be published with --remove-only.")
    steps = load_steps(session.stored, run.run)
    package = _written(session, steps, attributes, drafts, options.seed)
    # The run's own attacker knew who was advised, and so may have done better on them.
    advised = {
        name: Leak(each.attackers[0].attacker, each.attackers[0].after, each.baseline or 0, 0)
        for name, each in run.residual.items()
        if each.advised
    }
    if leaks := _clear(package.leaks) or _clear(advised):
        raise _refusal(leaks, f"after run {run.run}", "; without --run, release goes as far as it must")
    return run, steps, package


def _clear(leaks: Mapping[str, Leak]) -> dict[str, Leak]:
    return {name: leak for name, leak in leaks.items() if leak.is_clear}


def _refusal(leaks: Mapping[str, Leak], when: str, remedy: str = "") -> Refusal:
    name, leak = next(iter(_clear(leaks).items()))
    return Refusal(
        f"Nothing was written: {when}, the strongest attacker names the {name} of {leak.named.share:.0%} of "
        f"{leak.named.users:,} private users, where a blind guess names {leak.baseline:.0%}{remedy}."
    )


def _written(
    session: Session, steps: Steps, attributes: Sequence[Attribute], drafts: Mapping[str, Path], seed: int
) -> _Package:
    stored = session.stored
    ids = folded(pa.concat_arrays([stored.ids, stored.absent_ids]))
    shown = [_without_ids(each, stored.graph, ids) for each in stored.attributes()]
    view = steps.applied_to(PublicView.from_attributes(stored.graph, shown))
    if not view.graph.friendship_count:
        raise Refusal("Nothing was written: once the private users are protected, no friendship is left to publish.")
    names = pseudonyms(summaries.secret(session.db), view.graph)
    write_graph(names, view.graph, drafts[EDGES])
    write_table(users_table(names, view, {each.name: each.values for each in shown}), drafts[USERS])
    audits = summaries.audits(session.snapshot)
    settings = {each.name: audits[each.name].settings if each.name in audits else AuditOptions() for each in shown}
    graph, read = read_package(drafts[EDGES], drafts[USERS], names, shown)
    read = [as_assessed(each, stored.graph, settings[each.name]) for each in read]
    attack = attack_on(
        session, PublicView.from_attributes(graph, read), AuditOptions(seed=seed), rankings=len(attributes)
    )
    private = {each.name: each.private for each in read if each.private and each.public}
    return _Package(view, names, leaks_in(attack, private, settings, seed))


def _without_ids(attribute: Attribute, graph: Graph, ids: pa.Array) -> Attribute:
    """A value may be a person, such as a manager. If half are, so are the rest, though they were erased."""
    public, people = attribute.public, places(folded(pa.array(attribute.values, pa.large_string())), ids)
    named = people[public.values]
    users, named = (each[(named != NONE) & (named < graph.user_count)] for each in (public.users, named))
    # Numbers equal ids by chance, unless their holders know those users.
    known = graph.are_friends(users, named).sum() > 0.2 * len(users) + 3 * graph.degrees[named].sum() / graph.user_count
    personal = (people != NONE) & (known | ~np.array([text.isdecimal() for text in attribute.values], bool))
    mostly = max(personal[public.by_frequency].mean(), personal[public.values].mean()) >= 0.5 if public else False
    return replace(attribute, public=public.among(np.flatnonzero(~(personal | mostly))))


def _datasheet(session: Session, run: RunSummary, steps: Steps, package: _Package) -> Datasheet:
    attributes, view = session.stored.attributes(), package.view
    original, private = (
        PublicView.from_attributes(session.stored.graph, attributes),
        holders({each.name: each.private for each in attributes}),
    )
    low, high = original.graph.pairs()
    kept, theirs = view.graph.are_friends(low, high), private[low] | private[high]
    changes = Changes(
        users=view.graph.user_count,
        private_users=int(private.sum()),
        friendships=view.graph.friendship_count,
        made_up=view.graph.friendship_count - int(kept.sum()),
        removed=int((~kept).sum()),
        private_friendships=int(theirs.sum()),
        private_friendships_kept=int(kept[theirs].sum()),
        taken_out=int((steps.unlisted(len(private)) & (original.graph.degrees > 0)).sum()),
        values_withheld=sum(len(labels) - len(view.public[name]) for name, labels in original.public.items()),
    )
    return Datasheet(
        version("shieldgraph"),
        run.method,
        run.settings,
        changes,
        package.leaks,
        {each.name: int((~each.known.labelled).sum()) for each in attributes},
        [each.name for each in attributes if each.private and each.name not in package.leaks],
        *compared(original, view, original.unlisting(private)),
    )


def _sha256(file: Path) -> str:
    with file.open("rb") as contents:
        return hashlib.file_digest(contents, "sha256").hexdigest()
