"""Which attributes of one more source hold what the stacked columns do."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence

import numpy as np

from samewise.blocking.candidates import similarity
from samewise.blocking.index import Index
from samewise.compare.records import Records
from samewise.core.ends import Ends
from samewise.core.graph import Graph
from samewise.core.pairs import Pairs
from samewise.io.readers.table import fold_name
from samewise.profile import fields
from samewise.profile.types import NAMING
from samewise.profile.types.text import TEXT
from samewise.profile.values import Values
from samewise.score.fitting import LIKELY

NEAREST = 3
NAMES_BONUS = 0.1  # `Artist - Title` is as much one as the other, but it is the record's name


def paired_attributes(
    stack: Graph, own: Graph, settled: Mapping[str, Sequence[str]], shared: Collection[str]
) -> Iterator[tuple[Sequence[str], Sequence[str]]]:
    """Columns of the stack, and the attributes that hold the same. One of the two may be several.

    It is an assignment, since a column that is nobody's best would else stay apart in every later source too.
    `settled` columns have their attributes already, and several sources have the `shared` ones.
    """
    from scipy.optimize import linear_sum_assignment  # slow to import, and an update needs none

    if stack.attributes.is_empty() or own.attributes.is_empty():
        return
    values = Values.of(stack, own, own.attribute_names)
    left, right = values.sides
    if not (left.attributes and right.attributes):
        return
    agreement = fields.value_agreement(values, _likely_matches(values))[0]
    affinity = agreement + fields.header_resemblance(values) * (own.table is not None)
    are_names = np.outer(left.is_among(left.names), right.is_among(right.names))
    is_akin = are_names | (np.equal.outer(left.types, right.types) & (np.array(right.types) != TEXT.name))
    least = fields.WEAKEST_PART if own.table else fields.CLEAR_PAIR
    is_clear = (agreement > least) | (affinity >= agreement + fields.SAME_NAME_BONUS)
    affinity = (affinity + NAMES_BONUS * are_names) * (is_clear | (is_akin & (affinity > fields.WEAKEST_COLUMN_PAIR)))
    for axes in zip(left.axes, right.axes, strict=False):
        affinity[left.attributes.index(axes[0]), right.attributes.index(axes[1])] += 1
    affinity[left.is_among(settled)] = 0
    affinity[:, right.is_among([part for parts in settled.values() for part in parts])] = 0

    rows, columns = linear_sum_assignment(affinity, maximize=True)
    rows, columns = (ends[affinity[rows, columns] > 0] for ends in (rows, columns))
    loose = (agreement > fields.WEAKEST_PART) & (affinity > 0) & (own.table is not None)
    loose_left, loose_right = loose.copy(), loose.copy()
    loose_left[rows], loose_right[:, columns] = False, False
    for a, b in zip(rows.tolist(), columns.tolist(), strict=True):
        lefts = fields.joined_parts(values, left, right, a, b, loose_left[:, b] & (affinity.argmax(1) == b))
        rights = fields.joined_parts(values, right, left, b, a, loose_right[a] & (affinity.argmax(0) == a))
        make_a_name = set(lefts) <= {*left.names, *left.of_type(*NAMING)}
        is_namesake = fold_name(left.attributes[a]) == fold_name(right.attributes[b])
        # Columns that several sources keep apart stay so for the sake of one that does not, unless they make a name.
        if len(lefts) > 1 and (make_a_name or not (is_namesake or set(lefts) & set(shared))):
            yield lefts, [right.attributes[b]]
        else:
            is_whole = is_namesake and not set(rights) <= {*right.names, *right.of_type(*NAMING)}
            yield [left.attributes[a]], [right.attributes[b]] if is_whole else rights


def _likely_matches(values: Values) -> Pairs:
    records = Records(values)
    found = Index.of(records, 0).nearest(records, 1, NEAREST)
    pairs = Pairs.of(found.right, found.left, values.shape)
    score = similarity(records, pairs)
    likely = np.asarray((score >= Ends(pairs, within=False).best_rival(score, 0)).all(0))
    return pairs[likely & (score >= np.quantile(score[likely], LIKELY))] if likely.any() else pairs
