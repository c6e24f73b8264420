"""Arrays and plain values as bytes. Reading them never runs code."""

from typing import Any

import msgspec
import numpy as np
import zstandard

from models.arrays import State
from store.errors import FormatError

STATE_FORMAT = 1
_ARRAY = 1


class DamagedError(Exception):
    """Sealed bytes fail their checksum."""


def _encode_array(value: Any) -> Any:
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, np.ndarray) and not value.dtype.hasobject:
        layout = np.lib.format.dtype_to_descr(value.dtype)
        content = np.ascontiguousarray(value).reshape(-1).view(np.uint8).data
        return msgspec.msgpack.Ext(_ARRAY, msgspec.msgpack.encode((layout, value.shape, content)))
    raise NotImplementedError(f"A {type(value).__name__} cannot be stored.")


_array_parts = msgspec.msgpack.Decoder(tuple[Any, tuple[int, ...], memoryview])


def _decode_array(_code: int, data: memoryview) -> Any:
    layout, shape, content = _array_parts.decode(data)
    return np.frombuffer(content, np.lib.format.descr_to_dtype(layout)).reshape(shape).copy()


def pack(state: State) -> bytes:
    return msgspec.msgpack.encode(state, enc_hook=_encode_array)


def unpack(data: bytes) -> State:
    return msgspec.msgpack.decode(data, type=State, ext_hook=_decode_array)


def seal(state: State) -> bytes:
    """Packed and compressed, with a checksum and the format's version."""
    return zstandard.ZstdCompressor(level=-1, write_checksum=True).compress(pack({"format": STATE_FORMAT, **state}))


def unseal(data: bytes) -> State:
    try:
        state = unpack(zstandard.decompress(data))
    except (zstandard.ZstdError, msgspec.DecodeError, MemoryError) as error:
        raise DamagedError from error
    version = state.pop("format")
    if version > STATE_FORMAT:
        raise FormatError(
            f"This model state has format {version}, and this release reads up to {STATE_FORMAT}. Upgrade Topictide."
        )
    return state
