"""On a large graph, compiled loops mostly wait for memory. They can ask for it ahead of time."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

CACHED = 1 << 20
"""An array of so many numbers stays in the cache, and to fetch it ahead only costs time."""
_INT = ir.IntType(32)


@intrinsic
def prefetch(_: Any, array: Any, row: Any) -> Any:
    """Start fetching the beginning of a row, without waiting for it. A row past the end does no harm."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        parts = context.make_array(array)(context, builder, arguments[0])
        offset = builder.mul(arguments[1], builder.extract_value(parts.strides, 0))
        address = builder.gep(builder.bitcast(parts.data, cgutils.voidptr_t), [offset])
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, _INT, _INT, _INT])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, _INT(0), _INT(3), _INT(1)])  # To read, keep in cache, as data.

    return types.void(array, types.intp), generate
