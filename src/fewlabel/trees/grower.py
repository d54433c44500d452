"""Grow trees from histograms.

Gini and boosting share one gain. A set of rows has a count, a weight H and sums G[k], and scores
sum(G[k]^2) / (H + l2). For Gini, G[k] is the weight of class k. For boosting, G[0] is the negative
gradient and H the hessian. A leaf holds G / (H + l2) either way. Gini's last class has what the others leave of H,
so histograms do without it, and three classes fit in one vector.

All compiled code that calls the grower lives in this file, because Numba's cache notices a change
only in the file of the function that was called.
"""

from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import njit, types
from numba.extending import intrinsic

from fewlabel.arrays import Array
from fewlabel.trees.binning import MAX_BINS, Bins, uncommon_slots
from fewlabel.trees.nodes import Nodes

# These functions allocate nothing, so reference counting, which costs more than a small node, is off.
kernel = njit(cache=True, error_model="numpy", _nrt=False)
inlined = njit(error_model="numpy", _nrt=False, forceinline=True)

COUNT, WEIGHT, SUMS = 0, 1, 2  # the layout of a histogram slot and of a node's totals
_KEPT_HISTOGRAM_BYTES = 512 << 20
_LEAST_XGBOOST_GAIN = 1e-6


class Rules(NamedTuple):
    boosting: bool
    max_depth: int
    max_leaves: int
    best_first: bool  # needed only where the number of leaves can run out
    max_features: int
    min_split: int
    min_leaf: int
    min_weight: float
    l2: float
    shrinkage: float
    as_xgboost: bool = False  # else boosting is as in scikit-learn


class Work(NamedTuple):
    """Scratch space for one tree at a time."""

    rows: Array  # the rows in use, ordered so that each node owns a stretch
    spare: Array
    stats: Array  # what each row adds to a histogram slot, padded to whole vectors of four
    totals: Array  # for each node
    left_totals: Array
    gain: Array
    state: Array
    waiting: Array  # nodes that have a split to make
    histograms: Array  # several if a child's can be had from its parent's by subtraction
    flat: Array  # the same memory with one line a histogram, for loops that vectorise
    features: Array  # for each histogram: the columns that may still be split
    common: Array  # see `uncommon_slots`
    uncommon: Array
    columns: Array  # the codes column by column, where every column is counted and most values differ
    filled: Array  # see `_list_filled`
    running: Array
    random: Array
    column_gain: Array  # the gain of the splits made on each column; a forest clears it for each tree
    forest_gain: Array  # the sum of a forest's `column_gain`, each tree's scaled to a total of 1


START, STOP, DEPTH, HISTOGRAM, USABLE, FEATURE, CUT, NEXT, MISSING_LEFT = range(9)  # columns of Work.state


def _aligned(lines: int, width: int) -> Array:
    """Zeros that start on a cache line. A vector that straddles two is several times slower to add to."""
    memory = np.zeros(lines * width + 8)
    start = -memory.__array_interface__["data"][0] % 64 // 8
    return memory[start : start + lines * width].reshape(lines, width)


def workspace(bins: Bins, rules: Rules, n_outputs: int, seed: int) -> Work:
    n_rows, n_columns = bins.codes.shape
    width, n_nodes = SUMS + n_outputs, 2 * rules.max_leaves
    padded = -(-(width if rules.boosting else width - 1) // 4) * 4
    size = len(bins.low) * padded
    kept = rules.max_leaves if rules.boosting and rules.max_leaves * size * 8 < _KEPT_HISTOGRAM_BYTES else 1
    flat = _aligned(kept, size)
    common, uncommon = uncommon_slots(bins, wanted=kept > 1)
    by_column = kept > 1 and not uncommon.size and len(bins.low) > 32 * n_columns
    return Work(
        rows=np.empty(n_rows, np.uint32),
        spare=np.empty(n_rows, np.uint32),
        stats=_aligned(n_rows, padded),
        totals=np.empty((n_nodes, width)),
        left_totals=np.empty((n_nodes, width)),
        gain=np.empty(n_nodes),
        state=np.zeros((n_nodes, 9), np.int64),
        waiting=np.empty(n_nodes, np.int64),
        histograms=flat.reshape(kept, -1, padded),
        flat=flat,
        features=np.empty((kept, n_columns), np.uint32),
        common=common,
        uncommon=uncommon,
        columns=np.ascontiguousarray(bins.codes.T) if by_column else np.empty((0, 0), np.uint8),
        filled=np.empty(MAX_BINS + 1, np.uint32),
        running=np.empty(width),
        random=np.array([seed], np.uint64),
        column_gain=np.zeros(n_columns),
        forest_gain=np.zeros(n_columns),
    )


@inlined
def _uniform(random: Array) -> float:
    """The next SplitMix64 number, in [0, 1)."""
    random[0] += np.uint64(0x9E3779B97F4A7C15)
    z = (random[0] ^ (random[0] >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.int64((z ^ (z >> np.uint64(31))) >> np.uint64(11)) * 2.0**-53


@intrinsic
def _add_four(_: Any, into: Any, at: Any, values: Any, start: Any) -> Any:
    """Add four values to four cells as one vector instruction, which Numba would not emit itself.

    `at` and `start` count cells from the beginning of their arrays, whatever their shape.
    """

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        vector = ir.VectorType(ir.DoubleType(), 4)
        arrays = (context.make_array(t)(context, builder, a) for t, a in zip(signature.args[::2], arguments[::2]))
        cells = (builder.gep(array.data, [place]) for array, place in zip(arrays, arguments[1::2]))
        target, source = (builder.bitcast(cell, vector.as_pointer()) for cell in cells)
        total = builder.fadd(*(builder.load(pointer, align=8, typ=vector) for pointer in (target, source)))
        builder.store(total, target, align=8)

    return types.void(into, at, values, start), emit


@njit(inline="always")
def _slots(bins: Bins, work: Work, histogram: int, f: int) -> Array:
    """A column's part of a histogram."""
    width = work.stats.shape[1]
    return work.flat[histogram, bins.offset[f] * width : bins.offset[f + 1] * width]


@inlined
def _fill(bins: Bins, work: Work, node: int, features: Array) -> None:
    """Build the node's histogram for these columns."""
    histogram = work.histograms[work.state[node, HISTOGRAM]]
    rows = work.rows[work.state[node, START] : work.state[node, STOP]]
    for f in features:
        slots = _slots(bins, work, work.state[node, HISTOGRAM], f)
        for i in range(len(slots)):
            slots[i] = 0.0
    if work.uncommon.size:
        _count_uncommon(bins, work, histogram, rows, features, work.totals[node])
    elif work.columns.size:
        for first in range(0, len(rows), 4096):  # so that these rows' stats and one column's slots stay in cache
            for f in features:
                codes, own = work.columns[f], histogram[bins.offset[f] :]
                for row in rows[first : first + 4096]:
                    _add_four(own, 4 * codes[row], work.stats, 4 * row)
    else:
        for first in range(0, len(features), 32):  # so that the slots being written stay in cache
            _count_rows(bins, work, histogram, rows, features[first : first + 32])


@inlined
def _count_rows(bins: Bins, work: Work, histogram: Array, rows: Array, features: Array) -> None:
    for at in range(0, histogram.shape[1], 8):
        both = at + 4 < histogram.shape[1]  # two vectors at a time, so that one need not wait for the other
        for row in rows:
            codes, stats = bins.codes[row], work.stats[row]
            for f in features:
                slot = histogram[np.uint64(bins.offset[f] + codes[f])]
                _add_four(slot, at, stats, at)
                if both:
                    _add_four(slot, at + 4, stats, at + 4)


@inlined
def _count_uncommon(bins: Bins, work: Work, histogram: Array, rows: Array, features: Array, total: Array) -> None:
    """Each column's commonest slot is not counted, but gets what the others leave of the node's totals."""
    for row in rows:
        for slot in work.uncommon[row]:
            _add_four(histogram, 4 * slot, work.stats, 4 * row)
    for f in features:
        count, weight, amount, common = total[COUNT], total[WEIGHT], total[SUMS], histogram[work.common[f]]
        common[COUNT] = common[WEIGHT] = common[SUMS] = 0.0
        for other in histogram[bins.offset[f] : bins.offset[f + 1]]:
            count, weight, amount = count - other[COUNT], weight - other[WEIGHT], amount - other[SUMS]
        common[COUNT], common[WEIGHT], common[SUMS] = count, weight, amount


@inlined
def _list_filled(histogram: Array, first: Any, stop: Any, filled: Array) -> Any:
    """List a column's first slot and those with rows, and count them. Among many, a branch would guess badly."""
    n = np.uint64(0)
    for slot in range(first, stop):
        filled[n] = slot
        n += np.uint64((histogram[slot, COUNT] != 0) | (slot == first))
    return n


@inlined
def _root_has_value(rules: Rules) -> bool:
    """In scikit-learn's boosting, a root that cannot be split adds nothing.

    Once every row is certain its hessian is next to 0, and a Newton step would hand all rows to one class.
    """
    return rules.as_xgboost or not rules.boosting


@inlined
def _search(bins: Bins, rules: Rules, work: Work, node: int, features: Array) -> int:
    """Keep the node's best split so far. Columns that can be split move to the front; returns how many."""
    state, total, running = work.state[node], work.totals[node], work.running
    histogram, width = work.histograms[state[HISTOGRAM]], len(total)
    counted = width if rules.boosting else width - 1
    l2, best = rules.l2 + 1e-15, work.gain[node]
    all_count, all_weight, all_sum = total[COUNT], total[WEIGHT], total[SUMS]
    unsplit = 0.0
    for k in range(SUMS, width if node or _root_has_value(rules) else SUMS):
        unsplit += total[k] * (total[k] / (all_weight + l2))
    # Without a margin, rounding would settle Gini's many ties, and so depend on the order of the classes.
    margin = 0.0 if rules.boosting else 1e-12 * all_weight
    usable = 0
    for position in range(len(features)):
        f = features[position]
        first, missing = np.uint64(bins.offset[f]), np.uint64(bins.offset[f + 1] - 1)
        can_split, listed = False, missing - first > 32
        n_slots = _list_filled(histogram, first, missing, work.filled) if listed else missing - first
        for missing_left in range(1 + (histogram[missing, COUNT] > 0)):
            # Boosting also tries the missing values alone on the left.
            alone = rules.boosting and missing_left == 1
            count = missing_left * histogram[missing, COUNT]
            weight, head = missing_left * histogram[missing, WEIGHT], missing_left * histogram[missing, SUMS]
            for k in range(SUMS + 1, counted):
                running[k] = missing_left * histogram[missing, k]
            for i in range(n_slots):
                slot = np.uint64(work.filled[i]) if listed else first + i
                if histogram[slot, COUNT] == 0 and not (alone and slot == first):
                    continue
                count += histogram[slot, COUNT]
                if all_count - count < rules.min_leaf:
                    break
                weight += histogram[slot, WEIGHT]
                head += histogram[slot, SUMS]
                left_rest = right_rest = 0.0
                last = weight - head
                for k in range(SUMS + 1, counted):
                    running[k] += histogram[slot, k]
                    last -= running[k]
                    left_rest += running[k] ** 2
                    right_rest += (total[k] - running[k]) ** 2
                if count < rules.min_leaf:
                    continue
                can_split = True
                other_weight, other = all_weight - weight, all_sum - head
                if min(weight, other_weight) < rules.min_weight:
                    continue
                gain = head * (head / (weight + l2)) - unsplit + other * (other / (other_weight + l2))
                if not rules.boosting:
                    left_rest += last**2
                    right_rest += (total[counted] - last) ** 2
                    gain += (left_rest * other_weight + right_rest * weight) / (weight * other_weight)
                # XGBoost makes this pass from the top down, so it settles ties the other way.
                own_pass = alone and rules.as_xgboost and state[FEATURE] == f and state[MISSING_LEFT] == 1
                if gain > best + margin or (own_pass and gain == best):
                    best = gain
                    state[FEATURE], state[CUT], state[MISSING_LEFT] = f, slot, missing_left
                    running[width - 1] = last  # for boosting, `head` takes this place
                    running[COUNT], running[WEIGHT], running[SUMS] = count, weight, head
                    for k in range(width):
                        work.left_totals[node, k] = running[k]
        if state[FEATURE] == f:
            following = state[CUT] + 1
            while following < missing and histogram[following, COUNT] == 0:
                following += 1
            state[NEXT] = following
            if np.isnan(bins.low[missing]) if rules.boosting else histogram[missing, COUNT] == 0:
                # None was seen. It goes to the larger side, or in XGBoost to the right.
                state[MISSING_LEFT] = 2 * work.left_totals[node, COUNT] > all_count and not rules.as_xgboost
        if can_split:
            features[position], features[usable] = features[usable], f
            usable += 1
    work.gain[node] = best
    return usable


@inlined
def _may_split(rules: Rules, work: Work, node: int) -> bool:
    total = work.totals[node]
    classes = 0
    for k in range(SUMS, len(total)):
        classes += total[k] > 1e-9 * total[WEIGHT]
    roomy = total[COUNT] >= rules.min_split and work.state[node, DEPTH] < rules.max_depth
    return roomy and (total[WEIGHT] >= 2 * rules.min_weight if rules.boosting else classes > 1)


@inlined
def _search_drawn(bins: Bins, rules: Rules, work: Work, node: int) -> None:
    """Search `max_features` columns drawn at random, then one more at a time until one can be split."""
    features, drawn = work.features[0], 0
    while drawn < len(features) and work.state[node, FEATURE] < 0:
        stop = drawn + 1 if drawn else rules.max_features
        for i in range(drawn, stop):
            j = i + int(_uniform(work.random) * (len(features) - i))
            features[i], features[j] = features[j], features[i]
        # Deep in a tree most one-hot columns are constant, which is quicker to see than to count.
        end = drawn
        for i in range(drawn, stop):
            if _varies(bins, work, node, features[i]):
                features[i], features[end] = features[end], features[i]
                end += 1
        if end > drawn:
            _fill(bins, work, node, features[drawn:end])
            _search(bins, rules, work, node, features[drawn:end])
        drawn = stop


@inlined
def _varies(bins: Bins, work: Work, node: int, f: int) -> bool:
    at, stop = np.uint64(work.state[node, START]), np.uint64(work.state[node, STOP])
    first = bins.codes[work.rows[at], f]
    while at < stop and bins.codes[work.rows[at], f] == first:
        at += np.uint64(1)
    return bool(at < stop)


@inlined
def _share_histogram(bins: Bins, work: Work, parent: int, left: int) -> None:
    """Count the smaller child's rows; the larger child keeps what remains of the parent's histogram."""
    state = work.state
    small = left + (2 * state[left, STOP] > state[parent, START] + state[parent, STOP])
    old, new = state[parent, HISTOGRAM], (left + 1) // 2
    state[small, HISTOGRAM] = new
    features = work.features[new, : state[parent, USABLE]]
    for i in range(len(features)):
        features[i] = work.features[old, i]
    step = 16 if work.columns.size else max(1, len(features))  # slots that were just filled are still in cache
    for first in range(0, len(features), step):
        _fill(bins, work, small, features[first : first + step])
        for f in features[first : first + step]:
            rest, taken = _slots(bins, work, old, f), _slots(bins, work, new, f)
            for i in range(len(rest)):
                rest[i] -= taken[i]


@inlined
def _threshold(bins: Bins, rules: Rules, state: Array) -> float:
    """Halfway between two training values: the same two as in scikit-learn, so new rows go the same way."""
    cut, following = state[CUT], state[NEXT]
    missing = bins.offset[state[FEATURE] + 1] - 1
    if rules.boosting:
        if rules.as_xgboost and state[MISSING_LEFT] and not np.isnan(bins.low[missing]):
            cut = following - 1
        following = cut + 1
    if following == missing:
        return np.inf
    below, above = bins.high[cut], bins.low[following]
    if rules.as_xgboost:  # a value goes left if, as float32, it is below the next training value
        below = np.float64(np.nextafter(np.float32(above), np.float32(-np.inf)))
    middle = below / 2 + above / 2
    if not rules.boosting:  # scikit-learn's trees work in float32, which decides a value right at the middle
        rounded = np.float64(np.float32(below)) / 2 + np.float64(np.float32(above)) / 2
        middle += abs(middle) * 1e-12 * (1 if np.float32(middle) <= rounded else -1)
    return middle if below <= middle < above else below


@inlined
def _credit_column(rules: Rules, work: Work, node: int) -> None:
    """Add the gain of the node's split to its column."""
    gain, total = work.gain[node], work.totals[node]
    if node == 0 and not _root_has_value(rules):  # `_search` left the root's own score in, which no column has earned
        gain -= total[SUMS] * (total[SUMS] / (total[WEIGHT] + rules.l2 + 1e-15))
    if gain > 1e-12 * total[WEIGHT]:  # less is rounding, which scaling to a total of 1 could blow up
        work.column_gain[work.state[node, FEATURE]] += gain


@inlined
def _credit_tree(work: Work) -> None:
    """Move one tree's gains to the forest's. Every tree counts the same, as in scikit-learn."""
    total = 0.0
    for gain in work.column_gain:
        total += gain
    if total > 0:
        for f in range(len(work.column_gain)):
            work.forest_gain[f] += work.column_gain[f] / total
            work.column_gain[f] = 0.0


@kernel
def _grow(bins: Bins, rules: Rules, work: Work, n_rows: int, nodes: Nodes, root: int) -> int:
    """Grow a tree on `work.rows[:n_rows]`, whose totals are set. Write it from `root` on, and count its nodes."""
    state, totals = work.state, work.totals
    subtract, width = len(work.histograms) > 1, totals.shape[1]
    for f in range(work.features.shape[1]):
        work.features[0, f] = f
    state[0, START], state[0, STOP], state[0, DEPTH], state[0, HISTOGRAM] = 0, n_rows, 0, 0
    state[0, USABLE] = work.features.shape[1]
    if subtract:
        _fill(bins, work, np.int64(0), work.features[0])
    n_nodes, examined, n_waiting = 1, 0, 0
    while True:
        full = n_nodes + 1 >= 2 * rules.max_leaves
        for node in range(examined, n_nodes):
            nodes.feature[root + node], nodes.left[root + node], nodes.threshold[root + node] = -1, 0, 0.0
            nodes.missing_left[root + node] = False
            for k in range(SUMS, width):
                value = totals[node, k] / (totals[node, WEIGHT] + rules.l2 + 1e-15 * rules.boosting)
                nodes.value[root + node, k - SUMS] = value * rules.shrinkage if rules.boosting else max(value, 0)
            state[node, FEATURE], work.gain[node] = (
                -1,
                _LEAST_XGBOOST_GAIN * rules.as_xgboost if rules.boosting else -np.inf,
            )
            if full or not _may_split(rules, work, node):
                continue
            if subtract:
                features = work.features[state[node, HISTOGRAM], : state[node, USABLE]]
                state[node, USABLE] = _search(bins, rules, work, node, features)
            else:
                _search_drawn(bins, rules, work, node)
            if state[node, FEATURE] >= 0:
                work.waiting[n_waiting] = node
                n_waiting += 1
        if full or n_waiting == 0:
            return n_nodes

        n_waiting -= 1
        pick = n_waiting
        if rules.best_first:
            for i in range(n_waiting):
                if work.gain[work.waiting[i]] > work.gain[work.waiting[pick]]:
                    pick = i
        parent, work.waiting[pick] = work.waiting[pick], work.waiting[n_waiting]
        split, left = state[parent], n_nodes
        nodes.feature[root + parent], nodes.left[root + parent] = split[FEATURE], left
        nodes.threshold[root + parent] = _threshold(bins, rules, split)
        nodes.missing_left[root + parent] = split[MISSING_LEFT]
        nodes.value[root + parent] = 0.0
        _credit_column(rules, work, parent)
        middle = _partition(bins, work, split)
        for side in range(2):
            child = state[left + side]
            child[START], child[STOP] = (middle, split[STOP]) if side else (split[START], middle)
            child[DEPTH], child[HISTOGRAM], child[USABLE] = split[DEPTH] + 1, split[HISTOGRAM], split[USABLE]
        for k in range(width):
            totals[left, k] = work.left_totals[parent, k]
            totals[left + 1, k] = totals[parent, k] - totals[left, k]
        examined, n_nodes = n_nodes, n_nodes + 2
        if subtract and (_may_split(rules, work, left) or _may_split(rules, work, left + 1)):
            _share_histogram(bins, work, parent, left)


@inlined
def _partition(bins: Bins, work: Work, split: Array) -> int:
    """Move the rows that go left to the front of the node's stretch, and return where they end."""
    f = np.uint64(split[FEATURE])
    first_right = np.uint64(split[CUT] + 1 - bins.offset[f])
    n_right_codes = np.uint64(bins.offset[f + 1] - split[MISSING_LEFT] - split[CUT] - 1)  # the missing one is last
    rows, codes = work.rows[split[START] : split[STOP]], bins.codes[:, f]
    n_right, last = 0, len(rows) - 1
    for i, row in enumerate(rows):
        goes_right = codes[row] - first_right < n_right_codes  # unsigned, so a lower code wraps round to a huge one
        # Left rows fill the spare line from its start, and right rows from its end.
        work.spare[np.uint64(last - n_right if goes_right else i - n_right)] = row
        n_right += goes_right
    n_left = len(rows) - n_right
    for i in range(n_left):
        rows[i] = work.spare[i]
    for i in range(n_right):
        rows[np.uint64(n_left + i)] = work.spare[np.uint64(last - i)]
    return split[START] + n_left


@kernel
def grow_forest(bins: Bins, rules: Rules, work: Work, merged: Array, y: Array, weights: Array, nodes: Nodes) -> None:
    """Fill `nodes` with Gini trees, one for each line of `weights`. Row i's codes are `bins.codes[merged[i]]`."""
    for tree in range(len(weights)):
        stats, total = work.stats, work.totals[0]
        stats[:] = total[:] = 0.0
        for row, label, weight in zip(merged, y, weights[tree]):
            stats[row, COUNT] += weight > 0
            stats[row, WEIGHT] += weight
            if SUMS + label < stats.shape[1]:  # the last class may have no place
                stats[row, SUMS + label] += weight
            total[SUMS + label] += weight
        n_rows, all_count, all_weight = 0, 0.0, 0.0
        for row in range(len(stats)):
            work.rows[n_rows] = row
            n_rows += stats[row, COUNT] > 0
            all_count, all_weight = all_count + stats[row, COUNT], all_weight + stats[row, WEIGHT]
        total[COUNT], total[WEIGHT] = all_count, all_weight
        nodes.roots[tree + 1] = nodes.roots[tree] + _grow(bins, rules, work, n_rows, nodes, nodes.roots[tree])
        _credit_tree(work)


@kernel
def grow_boosted(
    bins: Bins, rules: Rules, work: Work, y: Array, weight: Array, scores: Array, chance: Array, nodes: Nodes
) -> None:
    """Fill `nodes` with rounds of Newton trees for the log loss, one a column of `scores`, which they update.

    `work.stats[:, COUNT]` says how many equal rows each row stands for.
    """
    (n_rows, n_outputs), stats = scores.shape, work.stats
    curvature = 2.0 if rules.as_xgboost and n_outputs > 1 else 1.0  # XGBoost doubles the hessian of several classes
    for tree in range(len(nodes.roots) - 1):
        k, root = tree % n_outputs, nodes.roots[tree]
        for row in range(n_rows if k == 0 else 0):
            _probabilities(scores[row], chance[row])
        count = hessian = gradient = 0.0
        for row in range(n_rows):
            p, target = chance[row, k], y[row] == (k if n_outputs > 1 else 1)
            # Rounded to float32 as in scikit-learn. Sums are then exact, so equal splits tie exactly.
            stats[row, SUMS] = stats[row, COUNT] * np.float32((target - p) * weight[row])
            stats[row, WEIGHT] = stats[row, COUNT] * np.float32(curvature * p * (1 - p) * weight[row])
            count, hessian, gradient = (
                count + stats[row, COUNT],
                hessian + stats[row, WEIGHT],
                gradient + stats[row, SUMS],
            )
            work.rows[row] = row
        work.totals[0, COUNT], work.totals[0, WEIGHT], work.totals[0, SUMS] = count, hessian, gradient
        size = _grow(bins, rules, work, n_rows, nodes, root)
        nodes.roots[tree + 1] = root + size
        if not _root_has_value(rules) or work.totals[0, WEIGHT] < rules.min_weight:
            nodes.value[root, 0] = 0.0
        for node in range(size):
            if nodes.feature[root + node] < 0:
                for row in work.rows[work.state[node, START] : work.state[node, STOP]]:
                    scores[row, k] += nodes.value[root + node, 0]


@inlined
def _probabilities(scores: Array, out: Array) -> None:
    top = 0.0 if len(scores) == 1 else scores[0]  # two classes have one score; the other's is 0
    for score in scores:
        top = max(top, score)
    total = np.exp(-top) if len(scores) == 1 else 0.0
    for k in range(len(scores)):
        out[k] = np.exp(scores[k] - top)
        total += out[k]
    for k in range(len(scores)):
        out[k] /= total
