import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from pmpc.detection.vectors import Vectors, in_parts


@given(st.lists(st.integers(0, 6), min_size=1, max_size=6), st.slices(20))
def test_additions_read_as_one_array(sizes, part):
    whole = np.arange(2 * sum(sizes), dtype="float32").reshape(-1, 2)
    vectors, part = Vectors(whole[:0]), slice(part.start, part.stop)
    for added in np.split(whole, np.cumsum(sizes)[:-1]):
        vectors = vectors.followed_by([added])
    rows, wanted = np.arange(len(whole))[::-1, None], whole[:, 0] % 3 > 0
    assert np.array_equal(np.concatenate([whole[:0], *in_parts(vectors)]), whole)
    assert np.array_equal(vectors[rows], whole[rows])
    assert np.array_equal(vectors[part], whole[part])
    assert np.array_equal(vectors.only(wanted)[:], whole[wanted])


def test_a_small_addition_copies_none_of_the_first_vectors():
    first = np.ones((9, 2), "float32")
    assert Vectors(first).followed_by([first[:1]]).followed_by([first[:1]]).first is first
