"""What the operator adds to a letter: people's names, links to their profiles, and a template."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from urllib.parse import quote

lazy from jinja2 import StrictUndefined, Template, TemplateError
lazy from jinja2.sandbox import SandboxedEnvironment

from shieldgraph.readers.remarks import printable
from shieldgraph.runtime.errors import Refusal


@dataclass(frozen=True)
class Parts:
    """The variables of a template. Each text is whole paragraphs, or empty."""

    user: str
    name: str
    status: str | None
    findings: str
    steps: str
    outcome: str
    limits: str


@dataclass(frozen=True)
class Stationery:
    name_of: Callable[[str], str | None] = lambda _: None
    profile_url: str | None = None
    template: str | None = None
    """The text of a Jinja template."""

    def __post_init__(self) -> None:
        if self.profile_url is not None and "{id}" not in self.profile_url:
            raise Refusal("--profile-url must have {id} where the user's id goes, as in https://example.org/u/{id}.")

    def name(self, user: str) -> str:
        return printable(self.name_of(user) or user)

    def person(self, user: str) -> str:
        """Names repeat, so the link or the id goes with each."""
        if self.profile_url:
            return f"{self.name(user)} <{printable(self.profile_url.replace('{id}', quote(user, safe='')))}>"
        return f"{self.name(user)} ({printable(user)})" if self.name_of(user) else printable(user)

    def text(self, parts: Parts) -> str:
        if self.template is None:
            paragraphs = f"Hello {parts.name},", parts.findings, parts.steps, parts.outcome, parts.limits
            return "\n\n".join(filter(None, paragraphs))
        try:
            return self._template.render(vars(parts)).strip()
        except (TemplateError, ArithmeticError, LookupError, TypeError, ValueError) as error:
            raise Refusal(f"--template cannot be used: {error}. Its variables are {', '.join(vars(parts))}.") from None

    @cached_property
    def _template(self) -> Template:
        return SandboxedEnvironment(undefined=StrictUndefined, trim_blocks=True).from_string(self.template or "")
