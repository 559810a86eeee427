"""One person's own contacts, and what each of them shows."""

from dataclasses import dataclass
from typing import Literal

type Site = Literal["friend list", "LinkedIn", "Mastodon", "address book"]


@dataclass(frozen=True)
class ContactField:
    """Something that contacts may have in common, such as an employer."""

    name: str
    values: list[list[str]]
    """Of each contact."""
    own: str | None
    """The value that the person gave, as their contacts spell it."""


@dataclass(frozen=True)
class Contacts:
    site: Site
    names: list[str]
    fields: list[ContactField]
