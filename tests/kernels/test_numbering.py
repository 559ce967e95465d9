import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from graphcore.kernels.hashing import MISSING, KeyTable
from graphcore.kernels.numbering import (
    number_ascending,
    number_by_appearance,
    ranks_among,
    take_codes,
)

INTEGERS = st.integers(-70, 70) | st.integers(-(2**63), 2**63 - 1)


def check(columns):
    distinct, codes = number_ascending(columns)
    expected, inverse = np.unique(np.concatenate(columns), return_inverse=True)
    np.testing.assert_array_equal(distinct, expected)
    np.testing.assert_array_equal(np.concatenate(codes), inverse)


@given(st.lists(st.lists(INTEGERS), min_size=1, max_size=3))
def test_numbering_matches_numpy(lists):
    check([np.array(items, np.int64) for items in lists])


@pytest.mark.parametrize("stride", [1, 7, 2**40])
def test_large_numbering_matches_numpy(stride):
    check(list(np.random.default_rng(0).integers(-150_000, 150_000, (2, 400_000)) * stride))


def test_the_table_numbers_keys_by_first_appearance():
    keys = np.random.default_rng(0).integers(-1, 100_000, 300_000) << 33
    table, expected = KeyTable(), {}
    codes = table.intern(keys)
    assert codes.tolist() == [expected.setdefault(key, len(expected)) for key in keys.tolist()]
    assert table.keys().tolist() == list(expected)
    assert table.find(np.array([keys[5], 1])).tolist() == [codes[5], MISSING]


@given(st.lists(st.integers(-5, 5) | st.integers(-(2**63), 2**63 - 1)))
def test_numbering_by_appearance_matches_a_dict(values):
    known = {}
    expected = [known.setdefault(value, len(known)) for value in values]
    codes, count = number_by_appearance(np.array(values, np.int64))
    assert (codes.tolist(), count) == (expected, len(known))


@given(st.lists(st.booleans(), min_size=1, max_size=200))
def test_ranks_count_the_marks_below(marks):
    (ranks,) = ranks_among(np.array(marks), [np.arange(len(marks), dtype=np.int32)])
    assert ranks.tolist() == [sum(marks[:i]) for i in range(len(marks))]


@pytest.mark.parametrize("count", [2, 127, 128, 129, 2**15 - 1, 2**15, 2**15 + 1])
def test_codes_survive_narrowing(count):
    codes = np.arange(10**5, dtype=np.int32) % count
    positions = np.random.default_rng(0).permutation(len(codes)).astype(np.int32)
    assert np.array_equal(take_codes(codes, count, [positions])[0], codes[positions])
