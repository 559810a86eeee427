"""Attackers and methods by name, each imported only when it is asked for."""

import pkgutil
from collections.abc import Iterator, Mapping
from dataclasses import fields
from typing import Any, NamedTuple

from shieldgraph.runtime.errors import Refusal


class Entry(NamedTuple):
    name: str
    path: str
    """`module:Class`; a leading dot stands for the registry's own package."""
    role: str
    title: str
    description: str
    """Completes a sentence that starts with the title."""


class Registry[Made]:
    def __init__(self, kind: str, package: str, *entries: Entry) -> None:
        self.kind, self.package, self.entries = kind, package, {entry.name: entry for entry in entries}

    def __iter__(self) -> Iterator[str]:
        return iter(self.entries)

    def with_role(self, *roles: str) -> list[str]:
        return [name for name, entry in self.entries.items() if entry.role in roles]

    def name_of(self, made: object) -> str:
        path = f"{type(made).__module__}:{type(made).__name__}"
        return next((name for name in self if self._path(name) == path), type(made).__name__.lower())

    def class_of(self, name: str) -> type[Made]:
        if name not in self.entries:
            raise Refusal(f"There is no {self.kind} called {name!r}; choose from {', '.join(self)}.")
        return pkgutil.resolve_name(self._path(name))

    def create(self, name: str, optional: Mapping[str, object] | None = None, **settings: object) -> Made:
        """Settings that are None keep their defaults, and `optional` ones apply where the class has them."""
        made: Any = self.class_of(name)
        given = {key: value for key, value in settings.items() if value is not None}
        known = {field.name for field in fields(made)}
        for key in given.keys() - known:
            raise Refusal(f"The {self.kind} {name} takes no --{key.replace('_', '-')}.")
        return made(**{key: value for key, value in (optional or {}).items() if key in known} | given)

    def _path(self, name: str) -> str:
        path = self.entries[name].path
        return self.package + path if path.startswith(".") else path
