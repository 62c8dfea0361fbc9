import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from abduce.premises.rankers.features.csr import CsrRows
from abduce.premises.rankers.features.inverted import KEY_BITS, InvertedIndex

KEYS = [0, 1, 7, 2**31, 2**KEY_BITS - 1]


@given(st.lists(st.sets(st.sampled_from(KEYS)), max_size=6), st.lists(st.sampled_from([*KEYS, 5]), unique=True))
def test_index_agrees_with_a_scan(rows, keys):
    items = np.array([key for row in rows for key in row], np.int64)
    index = InvertedIndex.from_tables(CsrRows.from_lengths(np.array([len(row) for row in rows], np.int64), items))
    query, mask = np.array(keys, np.int64), np.arange(len(rows)) % 2 == 0
    assert index.count_rows(query).tolist() == [sum(key in row for row in rows) for key in keys]
    assert index.count_rows(query, mask).tolist() == [sum(key in row for row in rows[::2]) for key in keys]
    expected = [sum(weight for weight, key in enumerate(keys) if key in row) for row in rows]
    assert index.sum_weights(query, np.arange(len(keys))).tolist() == expected
    assert set(index.find_rows(query).tolist()) == {number for number, row in enumerate(rows) if row & set(keys)}
