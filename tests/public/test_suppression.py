import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

from auditlang.public import suppression
from auditlang.public.headcount import Headcount
from auditlang.public.suppression import Counts, protect

# The cells of a table of three rows and three columns, then its margins and its total.
SUMS = np.vstack([np.eye(9), np.kron(np.eye(3), np.ones(3)), np.kron(np.ones(3), np.eye(3)), np.ones(9)])


def protected(people, sums, costs, fixed=()):
    counts = Counts(Headcount(people), sparse.csr_array(sums), np.zeros(len(costs), dtype=bool), 10)
    return protect(counts, costs, np.reshape(fixed, (-1, len(people))))


def is_determined(count, published):
    return np.linalg.matrix_rank(np.vstack([published, count])) == np.linalg.matrix_rank(
        np.vstack([published, 0 * count])
    )


@pytest.mark.parametrize("most_work", [suppression.MOST_WORK, 0])
@settings(max_examples=25)
@given(st.lists(st.sampled_from([0, 1, 2, 9, 10, 11, 40, 500]), min_size=9, max_size=9).filter(any))
def test_no_few_people_are_a_combination_of_published_counts(most_work, cells):
    people = np.array(cells, dtype=float)
    sums, people = SUMS[:, people > 0], people[people > 0]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(suppression, "MOST_WORK", most_work)
        found = protected(people, sums, np.ones(len(sums)))
    published = sums[~found.is_hidden[: len(sums)]]
    unions = (np.arange(1, 2 ** len(people))[:, None] >> np.arange(len(people))) & 1
    assert not any(is_determined(union, published) for union in unions[unions @ people < 10])
    assert found.is_hidden.any() == (people < 10).any()


def test_the_cheapest_counts_are_hidden():
    sums = sparse.csr_array(np.vstack([np.eye(3), np.ones(3)]))
    hidden = protected(np.array([3.0, 50, 70]), sums, np.array([1.0, 5, 1, 9])).is_hidden
    assert hidden[:4].tolist() == [True, False, True, False]
