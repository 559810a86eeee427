"""Publish a graph: protect everyone, write the files, attack them, and keep them only if they hold."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from datetime import date
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pyarrow as pa

from shieldgraph.attackers.attack import Attack
from shieldgraph.defences.options import AdviceOptions
from shieldgraph.defences.protocol import Request
from shieldgraph.model import Labels, Mask, PublicView, Steps, holders, mask_of
from shieldgraph.options import AuditOptions, LimitOptions, ReleaseOptions
from shieldgraph.readers.package import read_package
from shieldgraph.readers.remarks import shown as shown_text
from shieldgraph.report.datasheet import Datasheet
from shieldgraph.report.usefulness import compared
from shieldgraph.risk.assessment import Assessment
from shieldgraph.risk.release.attempts import Draft, first_that_passes
from shieldgraph.risk.release.figures import Leak, changes, protection
from shieldgraph.risk.release.gate import Inspection, inspect
from shieldgraph.risk.release.mirrors import MARK
from shieldgraph.risk.release.recognition import recognition
from shieldgraph.risk.release.rows import without_rare_rows
from shieldgraph.risk.release.run import as_run
from shieldgraph.risk.release.summary import ReleaseSummary
from shieldgraph.risk.residual.summary import RunSummary
from shieldgraph.runtime.errors import Refusal
from shieldgraph.store import summaries
from shieldgraph.store.runs import load_steps, mark_released, save_run
from shieldgraph.workflow.advising import run_settings
from shieldgraph.workflow.auditing import assessment_for, attack_on
from shieldgraph.workflow.columns import Columns, columns_for
from shieldgraph.workflow.limits import read_limits
from shieldgraph.workflow.session import Session
from shieldgraph.writers.files import drafts_for
from shieldgraph.writers.graphs import write_graph
from shieldgraph.writers.package import DATASHEET, EDGES, FILES, MANIFEST, USERS, pseudonyms, users_table
from shieldgraph.writers.tables import write_table


@dataclass(frozen=True, kw_only=True)
class Released(Datasheet):
    """The datasheet, and what only the operator may know."""

    run: int
    files: list[str]
    key: str | None
    attributes: dict[str, Leak]
    columns_left_out: dict[str, str]
    """Each with the reason."""


@dataclass(eq=False)
class _Package:
    """The files in the making. Each draft is written over the last."""

    session: Session
    columns: Columns
    files: Mapping[str, Path]
    seed: int
    view: PublicView
    """What they show, with exact values."""
    names: pa.Array | None = None

    def inspect(self, draft: Draft) -> dict[str, Inspection]:
        graph = self.session.stored.graph
        self._write(
            PublicView(draft.steps.visible(graph).undirected, without_rare_rows(draft.columns, graph.user_count))
        )
        attack, changed = self._read(), mask_of(draft.steps.users, graph.user_count)
        secrets = {each.name: each for each in self.columns.secrets}

        def inspect_one(name: str) -> Inspection:
            mirrors = [each for each in draft.mirrors if each.attribute == name]
            return inspect(attack, secrets[name], mirrors, changed, self.seed)

        return dict(attack.for_each(secrets, inspect_one, "Attacking the package"))

    def _write(self, view: PublicView) -> None:
        if not view.graph.friendship_count:
            raise Refusal(
                "Nothing was written: once the private users are protected, no friendship is left to publish."
            )
        self.view = replace(view, public={name: labels for name, labels in view.public.items() if labels})
        self.names = pseudonyms(summaries.secret(self.session.db), view.graph)
        write_graph(self.names, view.graph, self.files[EDGES])
        texts = {each.name: each.values for each in self.columns.attributes}
        write_table(users_table(self.names, self.view, texts), self.files[USERS])

    def _read(self) -> Attack:
        """As its recipient would, if they had the key."""
        published = [each for each in self.columns.attributes if each.name in self.view.public]
        graph, shown = read_package(self.files[EDGES], self.files[USERS], self.names, published)
        seen = []
        for name, each in self.columns.assessed.items():
            if name in shown or each.private:
                showing = shown[name].labelled if name in shown else np.zeros(graph.user_count, bool)
                seen.append(replace(each.hiding(~showing), numbers=each.numbers and each.numbers.for_users(showing)))
        view = PublicView.from_attributes(graph, seen)
        return attack_on(self.session, view, AuditOptions(seed=self.seed), rankings=len(self.columns.secrets))


def release(session: Session, folder: Path, options: ReleaseOptions) -> Released:
    _check_places(folder, options)
    _check_flags(session)
    stored, columns = session.stored, columns_for(session, options)
    original = PublicView(stored.graph.undirected, columns.admitted)
    auditable = [each for each in columns.secrets if each.public]
    audited = assessment_for(session, auditable, options.seed, store=True) if auditable else None
    with drafts_for(folder, FILES, [each for name in FILES for each in session.protected(folder / name)]) as files:
        package = _Package(session, columns, files, options.seed, original)
        if options.run is None:
            run, found = _from_own_run(session, package, audited, options)
        else:
            run, found = _from_run(session, package, options)
        private = holders({each.name: each.private for each in columns.secrets})
        settings = summaries.imported(session.snapshot).settings
        summary = ReleaseSummary(
            title=(options.title or "").strip() or f"A social graph of {stored.graph.user_count:,} users",
            date=date.today().isoformat(),
            passed=True,
            mark=MARK,
            drawn_share=settings.public_share if settings else None,
            changes=changes(original, package.view, private),
            protection={each.name: protection(each, found[each.name], audited) for each in columns.secrets},
            recognised=recognition(original, package.view, private, options.seed),
            left_out=["direction"] * stored.graph.directed + ["groups"] * bool(stored.groups),
        )
        mark_released(session.db, run.run, summary)
        sheet = _datasheet(summary, run, original, package.view, private)
        files[DATASHEET].write_bytes(sheet.page().encode())
        digests = {name: _sha256(files[name]) for name in (EDGES, USERS, DATASHEET)}
        files[MANIFEST].write_bytes(json.dumps({**asdict(sheet), "sha256": digests}, indent=2).encode() + b"\n")
        if options.key:
            key = pa.table([stored.ids, package.names], ["user", "pseudonym"]).sort_by("user")
            write_table(key, options.key, session.protected(Path(options.key)))
    emptied = dict.fromkeys(columns.admitted.keys() - package.view.public.keys(), "it would give private values away")
    return Released(
        **vars(sheet),
        run=run.run,
        files=[str(folder / name) for name in FILES],
        key=str(options.key) if options.key else None,
        attributes={each.name: Leak.from_inspection(each, found[each.name]) for each in columns.secrets},
        columns_left_out=dict(sorted((columns.left_out | emptied).items())),
    )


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
    session: Session, package: _Package, audited: Assessment | None, options: ReleaseOptions
) -> tuple[RunSummary, dict[str, Inspection]]:
    graph, columns = session.stored.graph.undirected, package.columns
    # With less room more users are left out, and with more loss allowed the cheapest twins are those with no friends.
    budget = max(100, int(2.5 * graph.degrees.mean()))
    limits = LimitOptions(budget=budget, max_loss=1.0 if options.remove_only else 0.5, remove_only=options.remove_only)
    asked, secrets = (
        AdviceOptions(limits=limits, seed=options.seed),
        {each.name: each.private for each in columns.secrets},
    )
    view = PublicView.from_attributes(graph, [*columns.assessed.values()])
    request = Request(Attack(view), secrets, read_limits(session, asked, asked.files), options.seed)
    draft, found = first_that_passes(request, columns.secrets, columns.admitted, options.take_out, package.inspect)
    _refuse_leaks(columns, found, "even with every private user protected")

    exact = PublicView.from_attributes(graph, columns.attributes)
    withheld = {
        name: np.flatnonzero(each.labelled & ~_shown(package.view, name, each))
        for name, each in columns.admitted.items()
    }
    steps = Steps.joined(Steps.hiding(exact, withheld), draft.steps)
    settings = replace(run_settings(asked, request), audience="everyone", fallback="unlist", for_release=True)
    measured = as_run(graph, steps, request.limits, settings, columns.secrets, audited, found)
    audits = {
        name: each.audit for name, each in summaries.audits(session.snapshot).items() if name in measured.residuals
    }
    return save_run(session.stored, measured, columns.secrets, audits), found


def _shown(view: PublicView, name: str, labels: Labels) -> Mask:
    return view.public[name].labelled if name in view.public else np.zeros(labels.user_count, bool)


def _from_run(session: Session, package: _Package, options: ReleaseOptions) -> tuple[RunSummary, dict[str, Inspection]]:
    run, columns = summaries.run(session.snapshot, options.run), package.columns
    assert run
    if run.outdated:
        raise Refusal(f"Run {run.run} is outdated; without --run, release makes a new one.")
    if options.take_out:
        raise Refusal("--take-out makes a run of its own, so it cannot be combined with --run.")
    if options.remove_only and run.additions:
        raise Refusal(f"Run {run.run} adds friendships, so it cannot be published with --remove-only.")
    steps = load_steps(session.stored, run.run)
    left = steps[steps.aimed_at("attribute")].applied_to(
        PublicView.from_attributes(session.stored.graph, columns.attributes)
    )
    shown = {name: labels.for_users(left.public[name].labelled) for name, labels in columns.admitted.items()}
    found = package.inspect(Draft(steps, shown, []))
    _refuse_leaks(columns, found, f"after run {run.run}", "; without --run, release goes as far as it must")
    return run, found


def _datasheet(
    summary: ReleaseSummary, run: RunSummary, original: PublicView, package: PublicView, private: Mask
) -> Datasheet:
    original = replace(original, public={name: original.public[name] for name in package.public})
    before, after, plain = compared(original, package, original.unlisting(private))
    return Datasheet(
        **vars(summary),
        version=version("shieldgraph"),
        method=run.method,
        settings=run.settings,
        original=before,
        released=after,
        without_private_users=plain,
    )


def _refuse_leaks(columns: Columns, found: Mapping[str, Inspection], when: str, remedy: str = "") -> None:
    for attribute in columns.secrets:
        for leak in found[attribute.name].leaks:
            raise Refusal(
                f"Nothing was written: {when}, the package lets one pick out {len(leak.users):,} of the users with no "
                f"{attribute.name} shown, of whom {leak.share:.0%} hold {shown_text(attribute.values[leak.value])}, "
                f"where a blind guess is right for {leak.base:.0%}{remedy}."
            )


def _sha256(file: Path) -> str:
    with file.open("rb") as contents:
        return hashlib.file_digest(contents, "sha256").hexdigest()
