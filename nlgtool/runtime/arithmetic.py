"""Scalar functions for compiled loops, written so that LLVM can turn the loops into vector code.

NumPy has no bf16, so arrays of it come as int16. `read` and `rounded` serve those and fp32 alike.
"""

from collections.abc import Callable
from typing import Any, cast

import numpy as np
from llvmlite import ir
from numba import njit, types
from numba.extending import intrinsic

from nlgtool.runtime.kernel_cache import keep_on_disk

f32 = np.float32
ZERO, ONE, TINY = f32(0), f32(1), f32(1e-37)
_WORD, _FLOAT = ir.IntType(32), ir.FloatType()
_LN2, _LOG2_E = f32(np.log(2)), f32(np.log2(np.e))
_ROOT_HALF_BITS, _MANTISSA = 0x3F3504F3, 23


def inlined[F: Callable[..., Any]](function: F) -> F:
    return cast(F, njit(fastmath=True, error_model="numpy", forceinline=True)(function))


def compiled[F: Callable[..., Any]](function: F) -> F:
    """Compiled at its first call, and kept on disk unless no folder can be written to."""
    kernel = njit(fastmath=True, error_model="numpy", nogil=True)(function)
    keep_on_disk(kernel)
    return cast(F, kernel)


def _instructions(typed: Callable[..., Any]) -> Callable[..., Any]:
    return intrinsic(typed)


@_instructions
def read(_: Any, stored: Any) -> Any:
    """An element of an array, in fp32."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        if stored == types.float32:
            return arguments[0]
        return builder.bitcast(builder.shl(builder.zext(arguments[0], _WORD), _WORD(16)), _FLOAT)

    return types.float32(stored), build


@_instructions
def rounded(_: Any, value: Any, array: Any) -> Any:
    """A value as an element of this array."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        if array.dtype == types.float32:
            return arguments[0]
        bits = builder.add(builder.bitcast(arguments[0], _WORD), _WORD(1 << 15))
        return builder.trunc(builder.lshr(bits, _WORD(16)), ir.IntType(16))

    return array.dtype(types.float32, array), build


@_instructions
def greater(_: Any, first: Any, second: Any) -> Any:
    """`max`, in the form that LLVM knows how to reduce over a vector."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kind = ir.FunctionType(_FLOAT, [_FLOAT] * 2)
        function = builder.module.declare_intrinsic("llvm.maxnum", [_FLOAT], kind)
        return builder.call(function, arguments, fastmath=["fast"])

    return types.float32(types.float32, types.float32), build


@_instructions
def _power_of_two(_: Any, whole: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        biased = builder.add(builder.fptosi(arguments[0], _WORD), _WORD(127))
        return builder.bitcast(builder.shl(biased, _WORD(_MANTISSA)), _FLOAT)

    return types.float32(types.float32), build


@_instructions
def _split(_: Any, value: Any) -> Any:
    """m and e, where the value is m · 2^e, and m is between √½ and √2."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        bits = builder.bitcast(arguments[0], _WORD)
        power = builder.ashr(builder.sub(bits, _WORD(_ROOT_HALF_BITS)), _WORD(_MANTISSA))
        mantissa = builder.bitcast(builder.sub(bits, builder.shl(power, _WORD(_MANTISSA))), _FLOAT)
        return context.make_tuple(builder, signature.return_type, (mantissa, builder.sitofp(power, _FLOAT)))

    return types.UniTuple(types.float32, 2)(types.float32), build  # type: ignore[no-untyped-call]


@inlined
def exp(x: Any) -> Any:
    """To about five digits. It stays between e^-80 and e^80."""
    x = -greater(-greater(x, f32(-80)), f32(-80))
    whole = np.rint(x * _LOG2_E)
    r = x - whole * _LN2
    series = ONE + r * (ONE + r * (f32(1 / 2) + r * (f32(1 / 6) + r * (f32(1 / 24) + r * f32(1 / 120)))))
    return series * _power_of_two(whole)


@inlined
def log(x: Any) -> Any:
    """Of a positive number, by the series of artanh."""
    mantissa, power = _split(x)
    z = (mantissa - ONE) / (mantissa + ONE)
    return power * _LN2 + z * (f32(2) + z * z * (f32(2 / 3) + z * z * f32(2 / 5)))


@inlined
def sigmoid(x: Any) -> Any:
    return ONE / (ONE + exp(-x))


@inlined
def tanh(x: Any) -> Any:
    return f32(2) * sigmoid(x + x) - ONE
