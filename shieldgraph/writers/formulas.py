"""Keeps a spreadsheet from running a cell as a formula, in a way that can be undone exactly."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

# Text that starts with apostrophes already gets one more, or taking one off would change it.
_FORMULA = r"'*[\s]*[=+\-@＝＋－＠]"
_NUMBER = r"^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$"


def escaped(cells: pa.Array) -> pa.Array:
    risky = pc.match_substring_regex(cells, "^" + _FORMULA)
    if not risky.true_count:
        return cells
    risky = pc.and_not(risky, pc.match_substring_regex(cells, _NUMBER))
    return pc.if_else(risky, pc.binary_replace_slice(cells, 0, 0, "'"), cells)


def unescaped(cells: pa.Array) -> pa.Array:
    if not np.any(np.frombuffer(cells.buffers()[2] or b"", np.uint8) == ord("'")):
        return cells
    marked = pc.match_substring_regex(cells, "^'" + _FORMULA)
    return pc.if_else(marked, pc.binary_replace_slice(cells, 0, 1, ""), cells)
