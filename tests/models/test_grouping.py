import itertools

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from pmpc.data.tokenizing import pad
from pmpc.models.layers import grouping
from pmpc.models.layers.grouping import map_rows, plan_groups, trim

ragged = st.lists(st.lists(st.integers(1, 3), max_size=5), min_size=1, max_size=12).filter(any)


@given(ragged, st.integers(1, 4))
def test_a_plan_changes_no_result_and_meets_each_row_once(rows, group_count):
    ids = pad(rows)
    lengths = np.count_nonzero(ids, axis=1)
    plan = plan_groups(lengths, ids.shape[1], group_count, keys=ids)
    doubled = map_rows(lambda x, mask: 2 * x[..., None], [ids[None]], lengths[None], plan)
    real = lengths > 0
    assert (np.asarray(doubled)[0, real, :, 0] == 2 * ids[real]).all()

    assert all(group.mask[:, 0].all() for group in plan.groups)
    computed = {row for group in plan.groups for row in group.rows.tolist()}
    assert len(computed) == len({tuple(row) for row in rows if row})


def test_trim():
    ids = np.array([[[1, 0, 0], [2, 0, 0], [0, 0, 0]], [[3, 4, 0], [0, 0, 0], [0, 0, 0]]])
    assert trim(ids).tolist() == [[[1, 0], [2, 0]], [[3, 4], [0, 0]]]


@given(st.lists(st.integers(1, 9), min_size=1, max_size=9), st.integers(1, 3))
def test_groups_need_the_least_padding(lengths, group_count):
    plan = plan_groups(np.array(lengths), 9, group_count)
    ordered = np.concatenate([group.mask.sum(axis=1) for group in plan.groups])
    least = min(
        sum(len(part) * part.max() for part in np.split(ordered, cuts))
        for cuts in itertools.combinations(range(1, len(ordered)), group_count - 1)
    )
    assert sum(group.mask.size for group in plan.groups) == least


def test_a_gpu_takes_each_side_as_one_group(monkeypatch):
    assert grouping.group_count(1024, 20, recurrent=True) > 1
    monkeypatch.setattr(grouping, "on_gpu", lambda: True)
    assert grouping.group_count(1024, 20, recurrent=True) == 1
