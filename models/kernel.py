"""How kernels are compiled, and the random numbers and hashes that they share."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar, cast

import numpy as np
from numba import njit

from models.arrays import UInt64s

Function = TypeVar("Function", bound=Callable[..., Any])

# Lets sums vectorise, without assuming that NaN and infinity never occur.
_REORDERING = {"reassoc", "contract", "arcp", "nsz"}

# numba compiles a kernel again for every width of integer and every literal that it is given. Arguments pass through
# these, so that each kernel has one signature. To the type checker they are Python's own types.
if TYPE_CHECKING:
    integer, flag = int, bool
else:
    integer, flag = np.int64, np.bool_

# Kernels that allocate nothing can do without numba's runtime, which counts references to every array of a model on
# every call.
_WITHOUT_RUNTIME = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True, "_nrt": False}


def kernel(function: Function) -> Function:
    """Compile on first use, cache on disk, and run without the interpreter lock."""
    return cast(Function, njit(cache=True, nogil=True, error_model="numpy")(function))


def vector_kernel(function: Function) -> Function:
    """A kernel whose floating-point sums may be reordered for SIMD."""
    return cast(Function, njit(cache=True, nogil=True, error_model="numpy", fastmath=_REORDERING)(function))


def table_kernel(function: Function) -> Function:
    """A kernel that takes a model's many tables, allocates nothing, and may be called from Python."""
    return cast(Function, njit(cache=True, **_WITHOUT_RUNTIME)(function))


def inner_kernel(function: Function) -> Function:
    """A table kernel that only other kernels call. Without a wrapper to unpack the tables, it compiles much sooner."""
    return cast(Function, njit(no_cpython_wrapper=True, **_WITHOUT_RUNTIME)(function))


def inlined_kernel(function: Function) -> Function:
    """An inner kernel that runs for every token, where passing the tables would cost more than its work."""
    return cast(Function, njit(no_cpython_wrapper=True, forceinline=True, **_WITHOUT_RUNTIME)(function))


@kernel
def scramble(value: np.uint64) -> np.uint64:
    """The SplitMix64 finaliser: a bijection that spreads every bit over the whole word."""
    value = (value ^ (value >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    value = (value ^ (value >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return value ^ (value >> np.uint64(31))


@kernel
def pair_id(first: np.uint64, second: np.uint64) -> np.uint64:
    """The permanent id of two words in this order, such as a phrase."""
    return scramble(first * np.uint64(0x9E3779B97F4A7C15) + second)


@kernel
def uniform(generator: UInt64s) -> float:
    """The next draw from [0, 1). `generator` is one integer, so that it fits in a checkpoint."""
    generator[0] += np.uint64(0x9E3779B97F4A7C15)
    return float(scramble(generator[0]) >> np.uint64(11)) / 9007199254740992.0


def new_generator(seed: int) -> UInt64s:
    """A state for `uniform`."""
    return np.asarray(np.random.SeedSequence(seed).generate_state(1, np.uint64), np.uint64)
