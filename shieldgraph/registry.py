"""Attackers and methods by name, each imported only when it is asked for."""

import dataclasses
import pkgutil
from collections.abc import Iterator, Mapping
from typing import Any, Generic, TypeVar

from shieldgraph.errors import Refusal

Entry = TypeVar("Entry")


class Registry(Generic[Entry]):
    def __init__(self, kind: str, **classes: str) -> None:
        self._kind, self._classes = kind, classes

    def __iter__(self) -> Iterator[str]:
        return iter(self._classes)

    def create(self, name: str, optional: Mapping[str, Any] | None = None, **settings: Any) -> Entry:
        """Settings that are None keep their defaults, and `optional` ones apply where the entry has them."""
        if name not in self._classes:
            raise Refusal(f"There is no {self._kind} called {name!r}; choose from {', '.join(self)}.")
        entry = pkgutil.resolve_name(self._classes[name])
        given = {key: value for key, value in settings.items() if value is not None}
        known = {field.name for field in dataclasses.fields(entry)}
        for key in given.keys() - known:
            raise Refusal(f"The {self._kind} {name} takes no --{key.replace('_', '-')}.")
        return entry(**{key: value for key, value in (optional or {}).items() if key in known} | given)
