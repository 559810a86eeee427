"""Results as a person reads them."""

from shieldgraph.cli.printing import OUTDATED, say, show_by_value, show_skipped, table, warn, with_interval
from shieldgraph.cli.run_summary import show_run
from shieldgraph.readers.summary import ImportSummary
from shieldgraph.risk.audit.summary import Audits, AuditSummary
from shieldgraph.store.summaries import Status
from shieldgraph.workflow.outputs import Job
lazy from shieldgraph.store.erasure import Forgotten


def show_job(result: Job) -> None:
    say("== Import ==")
    show_import(result.imported)
    say()
    say("== Audit ==")
    show_audit(result.audit)
    say()
    say("== Advice ==")
    show_run(result.recommend)
    say()
    say(f"Wrote {', '.join(result.files)}.")


def show_status(result: Status) -> None:
    if len(result.snapshots) > 1:
        say(f"This is the snapshot {result.snapshot}, of {', '.join(result.snapshots)}. --snapshot picks one.")
    show_import(result.imported)
    if not result.audit:
        say("No audit yet.")
    for name, found in result.audit.items():
        _show_exposure(name, found)
    say()
    if result.run:
        show_run(result.run)
        if result.audited_since:
            say(f"This run was made on an earlier audit, which --run {result.run.run} shows.")
    elif result.earlier_advice:
        say(f"{result.earlier_advice}. None has been made on this one yet.")
    else:
        say("No advice yet.")
    if len(result.methods) > 1:
        say("Runs: " + ", ".join(f"{run} ({method})" for run, method in result.methods.items()) + ". --run picks one.")


def show_import(result: ImportSummary) -> None:
    if result.synthetic:
        say("This town is synthetic: its people, cities and friendships are made up.")
    if result.directed:
        say(f"A follow graph of {result.users:,} users: {result.follows:,} follows in {result.friendships:,} pairs.")
    else:
        say(f"{result.users:,} users and {result.friendships:,} friendships.")
    if result.memberships:
        say(f"{result.memberships:,} memberships of {result.groups:,} groups.")
    counts = {
        "duplicates": "Repeated rows merged" if result.directed else "Repeated or reversed rows merged",
        "self_loops": "Self loops dropped",
        "one_way_dropped": "One-way ties dropped",
        "only_in_edges": "Users only in the edges",
        "only_in_users": "Users only in the users file",
    }
    for key, text in counts.items():
        if count := getattr(result, key):
            say(f"{text}: {count:,}.")
    for note in result.notes:
        say(note)
    if result.attributes:
        columns = ["values", "public", "private", "unknown"]
        table(["attribute", *columns], [[name, *vars(each).values()] for name, each in result.attributes.items()])


def show_audit(result: Audits) -> None:
    for name, found in result.attributes.items():
        _show_exposure(name, found)
    show_skipped(result.not_assessed)


def _show_exposure(name: str, found: AuditSummary) -> None:
    if found.outdated:
        say(OUTDATED)
    if found.ranges:
        say(f"{name} is assessed in ranges: {'; '.join(found.ranges)}. --categorical takes each value on its own.")
    elif found.numeric_codes:
        say(f"{name} is assessed number by number, as codes are. --ordered puts it in ranges.")
    for kind, tally in (("private", found.private), ("unknown", found.unknown)):
        if total := tally.users:
            tail = "" if kind == "private" else "; their inferred value stands in"
            count = f"{'at least ' * found.too_fine}{tally.exposed:,} of {total:,}"
            say(f"{name}: {count} {kind} users ({tally.exposed / total:.1%}) are exposed{tail}.")
    if found.exposed and found.causes:
        say("By cause: " + ", ".join(f"{cause} {count:,}" for cause, count in found.causes.items() if count) + ".")
    if found.causes.get("hiding"):
        say(
            "Where the cause is hiding, friendships cannot help. Others hiding too can, or nobody showing it: "
            "simulate --also-hide SHARE tries that."
        )
    show_by_value(name, found.by_value, "private", "By value, the most exposed first")
    rows = [*found.attackers.items(), *((f"  from {cause} alone", share) for cause, share in found.evidence.items())]
    table(
        ["attacker", "accuracy (95% interval)", "baseline"],
        [[attacker, with_interval(share), f"{found.baseline:.1%}"] for attacker, share in rows],
        f"Accuracy on {found.accuracy.users:,} {found.measured_on} users:",
    )
    if not found.calibrated:
        say("There are too few public values to calibrate, so being named by any attacker is enough to be exposed.")
    elif found.calibration_error is not None:
        say(f"Calibration error: {found.calibration_error:.3f}.")
    if found.beats_blind_guess is False:
        say("On users whom it was not trained on, the learned attacker does no better than a blind guess.")


def show_forgotten(result: Forgotten) -> None:
    say(f"Forgot {result.forgotten:,}; {result.users:,} users and {result.friendships:,} friendships remain.")
    for name in result.still_a_value_of:
        warn(f"A forgotten id is also a value of {name} that other users hold, and stays as that.")
    say("Earlier results are marked outdated. Files that you exported or imported are not changed.")
