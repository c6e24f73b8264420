"""How kernels are compiled, and the random numbers and hashes that they share."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numpy as np
from numba import njit

from models.arrays import UInt64s

Function = TypeVar("Function", bound=Callable[..., Any])

# Lets sums vectorise, without assuming that NaN and infinity never occur.
_REORDERING = {"reassoc", "contract", "arcp", "nsz"}


def kernel(function: Function) -> Function:
    """Compile on first use, cache on disk, and run without the interpreter lock."""
    return cast(Function, njit(cache=True, nogil=True, error_model="numpy")(function))


def vector_kernel(function: Function) -> Function:
    """A kernel whose floating-point sums may be reordered for SIMD."""
    return cast(Function, njit(cache=True, nogil=True, error_model="numpy", fastmath=_REORDERING)(function))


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
    return np.random.SeedSequence(seed).generate_state(1, np.uint64)
