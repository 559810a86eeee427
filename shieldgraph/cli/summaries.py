"""Results as a person reads them."""

from shieldgraph.audit.share import Share
from shieldgraph.audit.summary import Audits, AuditSummary
from shieldgraph.cli.printing import say, table, warn
from shieldgraph.readers.summary import ImportSummary
from shieldgraph.residual.summary import ResidualSummary, RunSummary
from shieldgraph.store.erasure import Forgotten
from shieldgraph.store.summaries import Status
from shieldgraph.workflow.results import Job

OUTDATED = "These results are outdated: a user has been forgotten since. Run audit and recommend again."
_STATUS_MEANINGS = {
    "hidden": "no panel attacker names them",
    "blended": "have exactly the same friends as the rest of their group",
    "guess_changed": "value unknown; the guess has changed, perhaps to the truth",
    "still_named": "have edits, yet are named",
    "out_of_reach": "cannot be protected within the limits, so have no plan",
    "newly_exposed": "not advised, and exposed by other people's edits",
}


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
    else:
        say("No advice yet.")
    if len(result.methods) > 1:
        say("Runs: " + ", ".join(f"{run} ({method})" for run, method in result.methods.items()) + ". --run picks one.")


def show_import(result: ImportSummary) -> None:
    if result.synthetic:
        say("This town is synthetic: its people, cities and friendships are made up.")
    say(f"{result.users:,} users and {result.friendships:,} friendships.")
    counts = {
        "duplicates": "Repeated or reversed rows merged",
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
    _show_skipped(result)


def _show_exposure(name: str, found: AuditSummary) -> None:
    if found.outdated:
        say(OUTDATED)
    for kind, tally in (("private", found.private), ("unknown", found.unknown)):
        if total := tally.users:
            exposed, named = tally.exposed, tally.named
            tail = f"{named:,} are named by some attacker" if kind == "private" else "their inferred value stands in"
            say(f"{name}: {exposed:,} of {total:,} {kind} users ({exposed / total:.1%}) are exposed; {tail}.")
    rows = [*found.attackers.items(), ("panel (inferred)", found.accuracy)]
    table(
        ["attacker", "accuracy (95% interval)", "baseline"],
        [[attacker, _share(share), f"{found.baseline:.1%}"] for attacker, share in rows],
        f"Accuracy on {found.accuracy.users:,} {found.measured_on} users:",
    )
    if not found.calibrated:
        say("There are too few public values to calibrate, so being named is enough to be exposed.")
    elif found.calibration_error is not None:
        say(f"Calibration error: {found.calibration_error:.3f}.")
    if found.understated:
        say("Private users are easier to guess than public ones, so risk is understated, and being named is enough.")
    if (unnamed := found.private.at_risk_unnamed) > found.private.users / 20:
        say(f"{unnamed:,} private users are at risk though no attacker names them: reliably wrong guesses tell too.")


def show_run(result: RunSummary) -> None:
    if result.outdated:
        say(OUTDATED)
    heading = f"Run {result.run} ({result.method}, K = {result.settings.budget})"
    if not result.advised:
        why = "no private user is exposed; --include-unknown advises users whose value is only inferred"
        chosen = result.settings.audience == "chosen"
        say(f"{heading}: nobody was advised, as {'these users have no known or inferred value' if chosen else why}.")
        return
    each = f", {result.edits_each:.1f} for each of them" if result.edits_each else ""
    words = {"hidden": "hidden from the panel", "blended": "blended", "guess_changed": "guessed differently"}
    reached = [word for key, word in words.items() if any(each.statuses[key] for each in result.residual.values())]
    outcome = " or ".join(reached) or "protected"
    say(f"{heading}: {result.advised:,} advised, of whom {result.protected:,} are {outcome}.")
    say(f"Edits: {result.edits:,} ({result.additions:,} to add, {result.removals:,} to remove){each}.")
    if result.cost != result.edits:
        say(f"Total cost: {result.cost:,.1f}.")
    if weight := result.settings.weight:
        say(f"LinLBP here is the clamped variant with --weight {weight:g}, as in the audit; the usual one was not run.")
    if result.unchecked:
        say(f"Not checked, and these edits may expose them: {', '.join(result.unchecked)}.")
    if result.taken_on:
        say(f"The advised include {result.taken_on:,} whom other people's edits would have exposed.")
    if alone := result.hidden_alone:
        say(f"Still hidden if nobody else follows their advice: {_share(alone)} of a sample of {alone.users}.")
    if budget := result.notes.get("budget_for_most"):
        say(f"A budget of {budget:.0f} would bring in most of those out of reach.")
    for limit, count in result.breaches.items():
        say(f"These edits break the limits: {limit.replace('_', ' ')}: {count:,}.")
    for name, residual in result.residual.items():
        _show_residual(name, residual, result.method)
    _show_skipped(result)


def _show_residual(name: str, residual: ResidualSummary, method: str) -> None:
    if residual.advised:
        worst, baseline = residual.attackers[0], f"{residual.baseline:.1%}"
        say()
        say(
            f"{name}: the worst attacker, {worst.attacker}, names {worst.after.share:.1%} of the "
            f"{residual.advised:,} advised after the edits; the baseline is {baseline}."
        )
        rows = [[each.attacker, _share(each.before), _share(each.after), baseline] for each in residual.attackers]
        table(["attacker", "named before (95%)", "named after (95%)", "baseline"], rows)
        for each in residual.attackers:
            if each.remark:
                say(f"{each.attacker}: {each.remark}")
    if counts := [[status, count, _STATUS_MEANINGS[status]] for status, count in residual.statuses.items() if count]:
        table([f"status for {name}", "users", "meaning"], counts)
    if method != "blend" and residual.statuses["hidden"] + residual.statuses["guess_changed"]:
        if "informed" in residual.named_share:
            say(
                f"An informed attacker, who knows that such advice was followed, still names "
                f"{residual.named_share['informed']:.0%} of them; --method blend is built to withstand that."
            )
        if residual.two_values:
            say("With two values, a guess that is always wrong gives the value away; --method blend aims at chance.")


def show_forgotten(result: Forgotten) -> None:
    say(f"Forgot {result.forgotten:,}; {result.users:,} users and {result.friendships:,} friendships remain.")
    for name in result.still_a_value_of:
        warn(f"A forgotten id is also a value of {name} that other users hold, and stays as that.")
    say("Earlier results are marked outdated. Files that you exported or imported are not changed.")


def _show_skipped(result: Audits | RunSummary) -> None:
    for name, obstacle in result.not_assessed.items():
        say(f"Cannot assess {name}: {obstacle}.")


def _share(share: Share) -> str:
    return f"{share.share:.1%} ({100 * share.low:.1f}-{100 * share.high:.1f})"
