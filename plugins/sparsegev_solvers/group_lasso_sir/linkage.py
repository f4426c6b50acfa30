"""Average linkage, compiled. Importing this module imports numba.

SciPy's needs the distances as a condensed vector of doubles, and builds the whole tree: with thousands of
variables, that takes several times as long as all the lassos.
"""

import numpy as np

from sparsegev import Array, Indices, compiled


@compiled
def average_linkage(R: Array, threshold: float, largest: int) -> Indices:
    """Label each variable by its largest cluster that has at most `largest` members and merged above the threshold.

    R holds similarities, and is overwritten. The method is the nearest-neighbour chain: follow most similar
    clusters until two are each other's, and merge those.
    """
    p = len(R)
    labels, sizes, chain = np.arange(p), np.ones(p, np.int64), np.empty(p, np.int64)
    open_clusters, n_open, length = np.arange(p), p, 0
    while n_open > 1:
        if length == 0:
            chain[0], length = open_clusters[0], 1
        last = chain[length - 1]
        previous = chain[length - 2] if length > 1 else -1
        nearest, similarity = previous, float(R[last, previous]) if length > 1 else threshold
        for other in open_clusters[:n_open]:
            if R[last, other] > similarity and other != last:
                nearest, similarity = other, R[last, other]
        if nearest != previous:
            chain[length] = nearest
            length += 1
            continue
        if length > 1:
            share = sizes[last] / (sizes[last] + sizes[previous])
            for other in open_clusters[:n_open]:
                mean = share * R[last, other] + (1 - share) * R[previous, other]
                R[previous, other] = R[other, previous] = mean
            sizes[previous] += sizes[last]
            if sizes[previous] <= largest:
                for j in range(p):
                    if labels[j] == last:
                        labels[j] = previous
        # `last` has merged, or else nothing is above the threshold for it, and averages cannot rise above it later.
        length, n_open = max(length - 2, 0), n_open - 1
        for place in range(n_open):
            if open_clusters[place] >= last:
                open_clusters[place] = open_clusters[place + 1]
    return labels
