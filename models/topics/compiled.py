"""Decorators for kernels that take the whole model."""

from typing import cast

from numba import njit

from models.kernel import Function

# These kernels allocate nothing, so they can do without numba's runtime, which would count references to each of the
# tables on every call.
_OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True, "_nrt": False}


def table_kernel(function: Function) -> Function:
    """A kernel that Python may call."""
    return cast(Function, njit(cache=True, **_OPTIONS)(function))


def inner_kernel(function: Function) -> Function:
    """A kernel that only other kernels call. Without a wrapper to unpack the tables, it compiles much sooner."""
    return cast(Function, njit(no_cpython_wrapper=True, **_OPTIONS)(function))


def inlined_kernel(function: Function) -> Function:
    """An inner kernel that runs for every token, where passing the tables would cost more than its work."""
    return cast(Function, njit(no_cpython_wrapper=True, forceinline=True, **_OPTIONS)(function))
