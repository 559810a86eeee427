"""What is written where there is no value."""

import re
from collections.abc import Mapping

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from shieldgraph.model import Mask, days_in, numbers_in
from shieldgraph.model.ages import OLDEST, is_age, tells_age
from shieldgraph.readers.table import is_among

PLACEHOLDERS = frozenset(
    {"na", "n/a", "n.a.", "<na>", "nan", "null", "(null)", "\\n", "-", "--", "–", "—", "?", ".", "unknown"}
    | {"undefined", "missing", "(blank)", "#n/a", "#null!", "#ref!", "#value!", "#name?", "#div/0!", "#num!"}
)
_ANSWER = r"(say|answer|disclose|respond|state|specify|share|tell|reveal|provide|(self.)?(identify|describe))"
_DECLINED = "|".join(
    (
        rf"(i.?d |i )?(would )?(prefers?|preferred|rather|chooses?|chose) ?not ?(to ?)?{_ANSWER}\b.*",
        rf"(i )?(do ?n.?t|did ?n.?t|does ?n.?t) (wish|want|care) to {_ANSWER}\b.*",
        rf"(i )?(declined?|declines|refused?|refuses) to {_ANSWER}\b.*|declined|refused|refusal",
        r"(not|un) ?(specified|stated|given|provided|disclosed|set|reported|answered|known|available|applicable)",
        r"no (answer|response|data|value|information)|(i )?do ?n.?t know|did ?n.?t (say|answer)",
        r"withheld|redacted|hidden|deleted|removed|prefer not|keine angaben?|non renseigné",
        r"je préfère ne pas (répondre|le dire)|prefiero no (decir|responder|contestar)(lo)?",
        r"prefiro não (dizer|responder|informar)|vil ikke (svare|oppgi)",
    )
)
_EITHER = f"dk|n/?a|unknown|{_DECLINED}"
_CODES = frozenset({"0", "-1", "-9", "-99", "-999"})
_NUMBER_CODE = re.compile(r"(0|-1|-?99+|-9|-?9+[78]|1900)(\.0+)?")
_DATE_CODE = re.compile(r"((1900|1970|0001).0?1.0?1|0?1.0?1.(1900|1970)|1899.12.3[01]|9999.12.31)([ t]0[0:.z+]*)?")
_NO_DATE = re.compile(r"0000.00.00.*|00.00.0000.*|0|-1|nat")
_NEVER_ZERO = re.compile(r"(year|height|weight|bmi)([ _(]+(cm|kg|in|lbs?)\)?)?$", re.IGNORECASE)
_DOUBTFUL = frozenset({"na", "none", "nil", "-1", "-99", "-999", "private", "blank", "empty"})
_STATUSES = frozenset({"accepted", "approved", "visible", "shown", "active", "granted", "pending"})
_SAMPLE = 2000


def means_nothing(cells: pa.Array) -> Mask:
    """Empty cells, placeholders such as N/A, and a form's ways to decline, such as "Prefer not to say"."""
    words = pc.ascii_lower(cells)
    spaced = pc.replace_substring_regex(pc.utf8_trim(words, "[]()<>*. -_"), "[_-]", " ")
    return is_among(words, ["", *PLACEHOLDERS]) | np.asarray(
        pc.match_substring_regex(spaced, f"^({_DECLINED})$|^({_EITHER})( *[/,] *| +)({_EITHER})$")
    )


def stand_ins(title: str, counts: Mapping[str, int]) -> tuple[set[str], set[str]]:
    """Of a column's distinct values in lower case: those that stand for none, and those that may."""
    keys = [*counts]
    missing = {keys[at] for at in np.flatnonzero(means_nothing(pa.array(keys, pa.large_string())))}
    if counts.keys() & _STATUSES:  # Beside those, these are statuses too.
        missing -= {"declined", "refused", "hidden", "deleted", "removed"}
    # Beside "given", "not given" is an answer.
    missing -= {key for key in missing if key != (bare := re.sub("^(not |un)", "", key)) and bare in counts}
    others = [key for key in keys if key not in missing]
    names = [key for key in others if key not in _CODES]
    # Beside AB, 0 is a blood type.
    if len(names) > 1 and "ab" not in names and not any(re.search(r"\d", key) for key in names):
        missing |= _CODES.intersection(keys)
    some = others[:: 1 + len(others) // _SAMPLE]
    if 2 * np.isfinite(days_in(some)).sum() > len(some):
        usual = np.median([counts[key] for key in some])
        missing |= {key for key in others if _NO_DATE.fullmatch(key)}
        missing |= {key for key in others if _DATE_CODE.fullmatch(key) and _stands_out(key, counts[key], usual)}
        apart = set()
    else:
        apart = _codes_apart(others, some)
    if is_age(title):
        ages = numbers_in(others)
        oldest = OLDEST if 2 * np.sum(ages > OLDEST) <= len(ages) else np.inf  # Or else they are days.
        missing |= {key for key, age in zip(others, ages, strict=True) if age <= 0 or age > oldest}
    elif tells_age(title) or _NEVER_ZERO.search(title):
        missing |= apart
    return missing, (apart | _DOUBTFUL.intersection(keys)) - missing


def _stands_out(key: str, count: int, usual: float) -> bool:
    """Some people were born on the first day of 1970."""
    return "1970" not in key or count > 3 * usual + 2


def _codes_apart(keys: list[str], some: list[str]) -> set[str]:
    """Numbers such as 0 or 999 that lie far from all the others, as an age of 0 does among adults."""
    levels = np.unique(numbers_in([key for key in some if not _NUMBER_CODE.fullmatch(key)]))
    levels = levels[np.isfinite(levels)]
    if len(levels) < max(2, len(some) / 2):
        return set()
    reach = max((levels[-1] - levels[0]) / 2, 3 * np.median(np.diff(levels)))
    codes = [key for key in keys if _NUMBER_CODE.fullmatch(key)]
    return {key for key in codes if not levels[0] - reach <= float(key) <= levels[-1] + reach}
