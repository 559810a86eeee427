"""Commands that a shell runs as they are printed. Capitals stand for files, whose names stay off the page."""

import shlex
from collections.abc import Iterable, Mapping
from dataclasses import asdict
from typing import Any

from shieldgraph.defences.acceptance import USUAL
from shieldgraph.defences.options import AdviceOptions
from shieldgraph.options import AuditOptions, ReadOptions, option_fields
from shieldgraph.report.facts import Report, Run

type Command = tuple[str, ...]
"""In pieces that are best not broken across lines."""
_FLAGS = frozendict({"attributes": "attribute", "attackers": "attacker"})


def to_repeat(report: Report) -> list[Command]:
    commands = []
    if report.importing:
        # Every attribute is evidence on the others, so the same ones must be read.
        names = sorted([*(each.name for each in report.topics), *report.unassessed])
        given: dict[str, Any] = {"attributes": names} | asdict(report.importing)
        given["draw_each"] = report.importing.draw_each and report.drawn is not None and len(names) > 1
        given["groups"], directed = "GROUPS" if report.memberships else None, given.pop("directed")
        ties = [] if directed is None else ["--directed" if directed else "--undirected"]
        commands.append(("shieldgraph import DB EDGES", "--users USERS", *_options(ReadOptions, given), *ties))
    commands += audits(report)
    if report.run:
        covered = sorted(each.name for each in report.topics if each.coverage != "left out")
        commands.append(advice(report.run, attributes=covered))
    return [*commands, ("shieldgraph report DB REPORT",)]


def audits(report: Report) -> list[Command]:
    """One for the attributes that were audited alike."""
    alike: dict[Command, list[str]] = {}
    for topic in sorted(report.topics, key=lambda each: each.name):
        if topic.exposure:
            alike.setdefault(_options(AuditOptions, asdict(topic.exposure.settings)), []).append(topic.name)
    return [("shieldgraph audit DB", *_each("attribute", names), *options) for options, names in alike.items()]


def advice(run: Run | None, **changes: Any) -> Command:
    """The command that made the run, with these changes. Its limits always carry over."""
    given: dict[str, Any] = {}
    if run:
        settings = run.settings
        given = {"method": run.method, **asdict(settings)} | {
            # Without a cap on requests, nobody could decline, and the option has no say.
            "acceptance": None
            if settings.acceptance == USUAL or settings.max_requests is None
            else settings.acceptance,
            "everyone": settings.audience == "everyone",
            "only": "CHOSEN" if settings.audience == "chosen" else None,
            "costs": "COSTS" if settings.listed_costs else None,
            "no_suggest": "UNSUGGESTED" if settings.not_suggested else None,
            "no_touch": "UNTOUCHED" if settings.not_touched else None,
        }
    given |= changes
    if given.get("method") == "check":
        return "shieldgraph check DB EDITS", *_options(AdviceOptions, given | {"method": None})
    return "shieldgraph recommend DB", *_options(AdviceOptions, given)


def _options(record: type, given: Mapping[str, Any]) -> Command:
    """Those that the record has, and that are not at their default."""
    fields, pieces = option_fields(record), []
    for name, value in given.items():
        if name in fields and value is not None and value != fields[name].default:
            flag = _FLAGS.get(name, name).replace("_", "-")
            values = value if isinstance(value, list | tuple) else [value]
            pieces += [f"--{flag}"] if value is True else _each(flag, values)
    return tuple(pieces)


def _each(flag: str, values: Iterable[object]) -> list[str]:
    return [f"--{flag} {_quoted(str(value))}" for value in values]


def _quoted(text: str) -> str:
    """What cannot be seen, or could reverse a line, is spelled out in bytes."""
    if text.isprintable():
        return shlex.quote(text)
    spelled = (chr(byte) if 32 <= byte < 127 and chr(byte) not in "\\'" else f"\\{byte:03o}" for byte in text.encode())
    return f"$'{''.join(spelled)}'"
