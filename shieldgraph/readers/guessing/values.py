"""What the cells of a users table mean: values however they are spelled, and flags."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from shieldgraph.model import NONE, Ints
from shieldgraph.readers.guessing.missing import stand_ins
from shieldgraph.readers.remarks import Remarks, listed, shown

YES = ("true", "yes", "1", "1.0", "t", "y", "public")
NO = ("false", "no", "0", "0.0", "f", "n", "private")


def folded(cells: pa.Array) -> pa.Array:
    """The same text for spellings that differ only in letter case or Unicode form."""
    foreign = pc.invert(pc.string_is_ascii(cells))
    # Arrow only lowers letters, which leaves Straße and STRASSE apart.
    keys = [_caseless(text) for text in cells.filter(foreign).to_pylist()]
    return pc.replace_with_mask(pc.ascii_lower(cells), foreign, pa.array(keys, pa.large_string()))


def normalised(cells: pa.Array) -> pa.Array:
    """The same text for spellings that differ only in Unicode form, as a no-break space does from a space."""
    foreign = pc.invert(pc.string_is_ascii(cells))
    texts = [unicodedata.normalize("NFKC", text) for text in cells.filter(foreign).to_pylist()]
    return pc.replace_with_mask(cells, foreign, pa.array(texts, pa.large_string())) if texts else cells


def folded_texts(texts: Sequence[str]) -> list[str]:
    return folded(pa.array(texts, pa.large_string())).to_pylist()


def _caseless(text: str) -> str:
    return unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", text).casefold())


def merged(spellings: pa.Array, counts: Ints, file: str, title: str, remarks: Remarks) -> tuple[tuple[str, ...], Ints]:
    """The sorted values, each in its commonest spelling, and the value of each spelling or `NONE`."""
    groups: dict[str, list[int]] = defaultdict(list)
    for place, key in enumerate(folded(spellings).to_pylist()):
        groups[key].append(place)
    for key in [key for key in groups if key.endswith((".", "0"))]:
        if (bare := re.sub(r"\.0*$", "", key)) != key and bare and bare in groups:
            groups[bare] += groups.pop(key)
    groups.pop("", None)
    texts = [unicodedata.normalize("NFC", text) for text in spellings.to_pylist()]
    chosen = {key: min((-counts[at], texts[at]) for at in group)[1] for key, group in groups.items()}

    column = f"{file}, column {shown(title)}"
    missing, doubtful = stand_ins(title, {key: sum(counts[at] for at in group) for key, group in groups.items()})
    others = groups.keys() - missing
    for key in missing & {"na", "nan"}:
        real = {key.title()}  # Nan is a province, and NA among other codes is Namibia.
        if others and all(len(other) == len(key) and other.isalpha() for other in others):
            real |= {key.upper(), key[:2]}
        if places := [at for at in groups[key] if texts[at] in real]:
            groups[key], chosen[key] = places, min((-counts[at], texts[at]) for at in places)[1]
            missing.remove(key)
            doubtful |= {key} & {"na"}
    if missing:
        names = listed(sorted(chosen[key] for key in missing))
        remarks.warnings.append(f"{column}: read {names} as no value; rename any that is a real one.")
    if doubtful:
        names = listed(sorted(chosen[key] for key in doubtful))
        remarks.warnings.append(f"{column}: kept {names} among the values; empty the cells if no value is meant.")
    unspaced: dict[str, str] = {}
    for key in sorted(others):
        if (first := unspaced.setdefault(re.sub(r"(?<=\w)[\s_-]+(?=[^\W\d])", "", key), key)) != key:
            remarks.warnings.append(f"{column}: {listed([chosen[first], chosen[key]])} were kept as different values.")
            break

    kept = sorted(groups.keys() - missing, key=chosen.__getitem__)
    codes = np.full(len(spellings), NONE, np.int32)
    for code, key in enumerate(kept):
        codes[groups[key]] = code
    return tuple(chosen[key] for key in kept), codes
