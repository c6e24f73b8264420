import numpy as np
import pytest

from store.errors import FormatError
from store.packing import STATE_FORMAT, DamagedError, pack, seal, unseal


def test_a_state_comes_back_whole_and_writable():
    records = np.array([(1, 2.5)], [("word", "u8"), ("count", "f4")])
    arrays = {"grid": np.arange(6.0).reshape(2, 3).T, "none": np.zeros((0, 4), np.int32), "records": records}

    back = unseal(seal({"inner": arrays, "plain": [2**63, "é", None]}))

    assert back["plain"] == [2**63, "é", None]
    for name, array in arrays.items():
        np.testing.assert_array_equal(back["inner"][name], array, strict=True)
        assert back["inner"][name].flags.writeable


def test_any_flipped_byte_or_cut_is_noticed():
    values = np.random.default_rng(0).integers(0, 9, 300)
    sealed = seal({"values": values})

    for place in range(8, len(sealed), 7):
        for damaged in (sealed[:place], sealed[:place] + bytes([sealed[place] ^ 255]) + sealed[place + 1 :]):
            with pytest.raises(DamagedError):
                unseal(damaged)


def test_a_newer_format_is_refused_by_name():
    with pytest.raises(FormatError, match="Upgrade Topictide"):
        unseal(seal({"format": STATE_FORMAT + 1}))


def test_objects_are_never_stored():
    with pytest.raises(NotImplementedError):
        pack({"objects": np.array([object()])})
