"""The decorator for kernels that take the whole model."""

from typing import cast

from numba import njit

from models.kernel import Function


def table_kernel(function: Function) -> Function:
    """A kernel that allocates nothing, and so need not count references to each of the tables on every call."""
    options = {"cache": True, "nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True, "_nrt": False}
    return cast(Function, njit(**options)(function))
