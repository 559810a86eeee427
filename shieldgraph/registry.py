"""Attackers and methods by name, each imported only when it is asked for."""

import dataclasses
import pkgutil
from collections.abc import Iterator
from typing import Any, Generic, TypeVar

from shieldgraph.errors import Refusal

Entry = TypeVar("Entry")


class Registry(Generic[Entry]):
    def __init__(self, kind: str, **classes: str) -> None:
        self._kind, self._classes = kind, classes

    def __iter__(self) -> Iterator[str]:
        return iter(self._classes)

    def create(self, name: str, **settings: Any) -> Entry:
        """Settings that are None keep their defaults."""
        if name not in self._classes:
            raise Refusal(f"There is no {self._kind} called {name!r}; choose from {', '.join(self)}.")
        entry = pkgutil.resolve_name(self._classes[name])
        given = {key: value for key, value in settings.items() if value is not None}
        for key in given.keys() - {field.name for field in dataclasses.fields(entry)}:
            raise Refusal(f"The {self._kind} {name} takes no --{key.replace('_', '-')}.")
        return entry(**given)
