"""What a user can say about their files."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ReadOptions:
    """`None` leaves a choice to the reader, which reports what it assumed."""

    encoding: str = "utf-8"
    header: bool | None = None
    users_header: bool | None = None
    delimiter: str | None = None
    sheet: str | None = None
    source_column: str | None = None
    target_column: str | None = None
    id_column: str | None = None
    attributes: tuple[str, ...] = ()
    mutual_only: bool = False
    public_share: float | None = None
    seed: int = 0
