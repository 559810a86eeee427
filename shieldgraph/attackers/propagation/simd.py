"""A user's scores for a block of values as one machine vector, for compiled code.

Sixteen 32-bit floats fill one cache line, so reading a friend's message costs one memory access. Left to
itself, numba keeps a running sum in memory; these operations keep it in registers. A `width` is a tuple as
long as a row, which makes that length part of the compiled type.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic, models, register_model

from shieldgraph.model import Floats
from shieldgraph.runtime.scratch import working_zeros

BLOCK_WIDTH = 16
_NARROW_WIDTH = 4
_INT = ir.IntType(32)


def zero_block(rows: int, columns: int = BLOCK_WIDTH) -> Floats:
    """An array with at least this many columns, in which no row straddles two cache lines."""
    width = _NARROW_WIDTH if 0 < columns <= _NARROW_WIDTH else BLOCK_WIDTH
    spare = working_zeros(rows * width + BLOCK_WIDTH, np.float32)
    start = -spare.ctypes.data % (4 * BLOCK_WIDTH) // 4
    return spare[start : start + rows * width].reshape(rows, width)


class _Vector(types.Type):
    def __init__(self, count: int) -> None:
        self.count = count
        super().__init__(name=f"shieldgraph.Vector{count}")


@register_model(_Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _vector(kind.count))


def _vector(count: int) -> Any:
    return ir.VectorType(ir.FloatType(), count)


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """Of a row, for a call whose arguments are the block, the row and something with the row's length."""
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    return builder.gep(builder.bitcast(data, _vector(signature.args[2].count).as_pointer()), [arguments[1]])


def _spread(builder: Any, number: Any, like: Any) -> Any:
    vector = builder.insert_element(like.type(ir.Undefined), number, _INT(0))
    return builder.shuffle_vector(vector, vector, ir.VectorType(_INT, like.type.count)(None))


def _larger(builder: Any, first: Any, second: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", first, second), first, second)


@intrinsic
def zeros(_: Any, width: Any) -> Any:
    return _Vector(width.count)(width), lambda *_: _vector(width.count)(None)


@intrinsic
def load(_: Any, block: Any, row: Any, width: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments), align=4)

    return _Vector(width.count)(block, types.intp, width), generate


@intrinsic
def store(_: Any, block: Any, row: Any, scores: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        builder.store(arguments[2], _address(context, builder, signature, arguments), align=4)

    return types.void(block, types.intp, scores), generate


@intrinsic
def add_scaled(_: Any, scores: Any, factor: Any, other: Any) -> Any:
    """`scores + factor * other`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.fadd(arguments[0], builder.fmul(_spread(builder, arguments[1], arguments[0]), arguments[2]))

    return scores(scores, types.float32, scores), generate


@intrinsic
def larger(_: Any, scores: Any, other: Any) -> Any:
    return scores(scores, scores), lambda _, builder, __, arguments: _larger(builder, *arguments)


@intrinsic
def clip(_: Any, scores: Any, limit: Any) -> Any:
    """Each score held between `-limit` and `limit`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        ceiling = _spread(builder, arguments[1], arguments[0])
        raised = _larger(builder, arguments[0], builder.fneg(ceiling))
        return builder.select(builder.fcmp_ordered("<", raised, ceiling), raised, ceiling)

    return scores(scores, types.float32), generate


@intrinsic
def peak(_: Any, scores: Any) -> Any:
    """The largest absolute value."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector, half = _larger(builder, arguments[0], builder.fneg(arguments[0])), scores.count
        while half := half // 2:
            low, high = (
                builder.shuffle_vector(vector, vector, ir.VectorType(_INT, half)(list(range(start, start + half))))
                for start in (0, half)
            )
            vector = _larger(builder, low, high)
        return builder.extract_element(vector, _INT(0))

    return types.float32(scores), generate
