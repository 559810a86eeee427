"""A file or standard input, unpacked and decoded piece by piece."""

import codecs
import io
import os
import re
import sys
from collections.abc import Callable, Iterator
from compression import bz2, gzip, lzma, zlib, zstd
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple
lazy from tarfile import TarError
lazy from zipfile import BadZipFile

from shieldgraph.options import PathLike
from shieldgraph.readers import limits
from shieldgraph.readers.remarks import shown
from shieldgraph.runtime.errors import Refusal
from shieldgraph.runtime.memory import require_memory
from shieldgraph.runtime.progress import track

PIECE_BYTES = 1 << 20
_UNPACKERS: frozendict[bytes, Callable[..., Any]] = frozendict(
    {
        rb"\x1f\x8b": gzip.open,
        rb"\xfd7zXZ": lzma.open,
        rb"BZh[1-9]1AY&SY": bz2.open,
        rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18": zstd.open,  # pzstd starts with a frame to skip.
    }
)
"""By the pattern of a packed file's first bytes."""


class Encoding(NamedTuple):
    name: str = "utf-8"
    option: str = "--encoding"
    """How the user names another for this file."""
    borrowed: bool = False
    """Whether it was named for another file."""

    @classmethod
    def own_or(cls, own: str | None, option: str, general: str) -> Encoding:
        return cls(own or general, option, borrowed=not own)


@dataclass(frozen=True)
class Source:
    """It can be read once, as a pipe can."""

    name: str
    suffix: str
    """In lower case, and without that of the packing."""
    encoding: Encoding
    head: bytes
    """The first piece."""
    rest: Iterator[bytes]
    plain_file: BinaryIO | None
    """The file itself, if it is not packed and can seek."""
    size: int
    """Bytes on disk, or 0 for a pipe."""

    def pieces(self) -> Iterator[bytes]:
        yield self.head
        total = (self.size - 1) // PIECE_BYTES if self.plain_file else None
        yield from track(self.rest, f"Reading {self.name}", total) if len(self.head) == PIECE_BYTES else self.rest

    def whole(self, growth: int = 2) -> bytes:
        """All the bytes, if there is memory for a parser that needs `growth` times as much."""
        require_memory(self.size * growth, f"Reading {self.name}")
        content = io.BytesIO()
        for count, piece in enumerate(self.pieces(), 1):
            content.write(piece)
            if count % 64 == 0:
                require_memory(content.tell() * growth, f"Reading {self.name}")
        return content.getvalue()

    def seekable(self) -> BinaryIO:
        return self.plain_file or io.BytesIO(self.whole())

    def texts(self) -> Iterator[str]:
        """The pieces as text, without a byte-order mark."""
        decoder = codecs.getincrementaldecoder(self.encoding.name)()
        line, last = 1, ""
        if not codecs.lookup(self.encoding.name).name.startswith("utf-8") and self._seems_utf8():
            raise self._not_text(1, such_as="utf-8")
        try:
            for piece in self.pieces():
                text = decoder.decode(piece)
                if "\0" in text:
                    raise self._with_nul(text.partition("\0")[0], line, first=not last)
                yield text if last else text.removeprefix("\ufeff")
                line += line_ends(text) - (last == "\r" and text.startswith("\n"))
                last = text[-1:] or last
            yield decoder.decode(b"", final=True)
        except UnicodeError as error:
            before = error.object[: error.start] if isinstance(error, UnicodeDecodeError) else b""
            raise self._not_text(line + line_ends(before.decode(self.encoding.name, "replace"))) from None

    def text(self, growth: int) -> str:
        """All the text, if there is memory for a parser that needs `growth` times as much."""
        content = self.whole(growth)
        return "".join(Source(self.name, self.suffix, self.encoding, content, iter(()), None, 0).texts())

    def _seems_utf8(self) -> bool:
        """As cp1252, any bytes decode, so a UTF-8 file would be garbled without a word."""
        if self.head.startswith(codecs.BOM_UTF8):
            return True
        return (
            self.encoding.borrowed
            and not self.head.isascii()
            and "\ufffd" not in self.head.decode(errors="replace")[:-1]
        )

    def _with_nul(self, before: str, line: int, first: bool) -> Refusal:
        if first and len(before) < 2:  # Every other byte of UTF-16 is one.
            return self._not_text(1, such_as="utf-16-le")
        return Refusal(
            f"{self.name}, line {line + line_ends(before)}: there is a NUL byte, which no text has; "
            "the file may be damaged, so export it again or take the byte out."
        )

    def _not_text(self, line: int, such_as: str = "cp1252 or utf-16") -> Refusal:
        return Refusal(
            f"{self.name}, line {line}: this is not {self.encoding.name.upper()} text; "
            f"name its encoding, such as {such_as}, with {self.encoding.option}."
        )


def line_ends(text: str) -> int:
    return text.count("\n") + (text.count("\r") - text.count("\r\n") if "\r" in text else 0)


@contextmanager
def opened(path: PathLike, encoding: Encoding) -> Iterator[Source]:
    """Open a file, or standard input for "-"."""
    try:
        "a".encode(encoding.name)
    except LookupError, ValueError:
        raise Refusal(f"{shown(encoding.name)} is no known text encoding; try cp1252 or utf-16.") from None
    piped = os.fspath(path) == "-"
    name = "standard input" if piped else os.fspath(path)
    with ExitStack() as stack:
        with _reading(name):
            file: Any = sys.stdin.buffer if piped else stack.enter_context(open(path, "rb"))
            size = 0 if piped else os.fstat(file.fileno()).st_size
        yield source_of(name, file, encoding, size)


def source_of(name: str, file: BinaryIO, encoding: Encoding, size: int = 0) -> Source:
    with _reading(name):
        raw = _Counted(file)
    suffix = Path(re.sub(r"\.(gz|bz2|xz|zstd?)$", "", name.lower())).suffix
    unpack = next((unpack for magic, unpack in _UNPACKERS.items() if re.match(magic, raw.start)), None)
    pieces = _pieces(name, unpack(raw) if unpack else io.BufferedReader(raw), raw)
    return Source(name, suffix, encoding, next(pieces, b""), pieces, file if size and not unpack else None, size)


class _Counted(io.RawIOBase):
    """A stream that shows how it starts and counts what it gives, which a pipe cannot do."""

    def __init__(self, file: BinaryIO) -> None:
        self.file, self.count = file, 0
        self.start = file.read(10)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self.start[self.count : self.count + len(buffer)] or self.file.read(len(buffer))
        buffer[: len(data)] = data
        self.count += len(data)
        return len(data)


def _pieces(name: str, stream: BinaryIO, raw: _Counted) -> Iterator[bytes]:
    unpacked = 0
    with _reading(name):
        while piece := stream.read(PIECE_BYTES):
            unpacked += len(piece)
            if limits.unpacks_too_far(raw.count, unpacked):
                raise too_packed(name)
            yield piece


def too_packed(name: str) -> Refusal:
    return Refusal(f"{name} unpacks to more than {limits.UNPACKED_RATIO} times its size, which is the limit.")


@contextmanager
def _reading(name: str) -> Iterator[None]:
    try:
        yield
    except (OSError, EOFError, zlib.error, lzma.LZMAError, zstd.ZstdError, BadZipFile, TarError) as error:
        cause = getattr(error, "strerror", None) or "it is damaged or cut short"
        raise Refusal(f"{name} cannot be read: {cause.lower()}.") from None


@contextmanager
def parsing(name: str, kind: str) -> Iterator[None]:
    """Around another library's parser, which may raise anything at all on a damaged file."""
    try:
        yield
    except Refusal, MemoryError:
        raise
    except Exception as error:
        detail = f"{error} is missing" if isinstance(error, KeyError) else str(error).partition("\n")[0]
        printable = "".join(filter(str.isprintable, detail[:160])).rstrip(".")
        raise Refusal(f"{name} cannot be read as {kind}: {printable or 'it is damaged'}.") from None
