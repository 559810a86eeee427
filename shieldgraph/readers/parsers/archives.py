"""Zip and tar archives."""

import re
import tarfile
import zipfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from typing import Any

from shieldgraph.readers import limits
from shieldgraph.readers.parsers.source import Source, parsing, source_of, too_packed
from shieldgraph.readers.remarks import printable
from shieldgraph.runtime.errors import Refusal


@contextmanager
def unarchived(source: Source, choose: Callable[[Sequence[str]], str]) -> Iterator[Source]:
    """The chosen file of an archive, or else the source itself."""
    is_zip = source.head.startswith((b"PK\x03\x04", b"PK\x05\x06"))
    if not (is_zip or re.match(rb"(?s:.{257})ustar[\x00 ]", source.head)):
        yield source
        return
    file = source.seekable()
    with ExitStack() as stack:
        with parsing(source.name, "an archive"):
            file.seek(0)
            packed = stack.enter_context(zipfile.ZipFile(file) if is_zip else tarfile.TarFile(fileobj=file))
            found = _from_zip(source.name, packed, choose) if is_zip else _from_tar(packed, choose)
        if found:
            name, member = found
            yield source_of(f"{source.name}/{printable(name)}", stack.enter_context(member), source.encoding)
        else:
            yield replace(source, plain_file=file)


def _from_zip(name: str, archive: Any, choose: Callable[[Sequence[str]], str]) -> tuple[str, Any] | None:
    """None for a workbook, which is a zip archive too."""
    files = {each.filename: each for each in archive.infolist() if not each.is_dir()}
    if "[Content_Types].xml" in files:
        return None
    if {"mimetype", "content.xml"} <= files.keys():
        raise Refusal(f"{name} is an OpenDocument file, which cannot be read here; save it as xlsx or CSV.")
    chosen = files[choose([*files])]
    if chosen.flag_bits & 1:
        raise Refusal(f"{name} is locked with a password; unpack it first.")
    if limits.unpacks_too_far(chosen.compress_size, chosen.file_size):
        raise too_packed(name)
    return chosen.filename, archive.open(chosen)


def _from_tar(archive: Any, choose: Callable[[Sequence[str]], str]) -> tuple[str, Any]:
    chosen = choose([each.name for each in archive if each.isfile() and not each.issparse()])
    return chosen, archive.extractfile(chosen)
