"""Remove the edges that a float Network, trained here or imported, does not need."""

from bisect import bisect_left
from dataclasses import replace

import numpy as np

from kan2hls.data.dataset import Dataset
from kan2hls.model.arrays import Floats
from kan2hls.model.edges import edge_mask, edge_values, keep_edges
from kan2hls.model.network import Network

# No output may move, on any row checked, by more than this share of its spread; a continuous one
# also by no more than this share of its RMS error.
SPREAD_SHARE = 0.04
ERROR_SHARE = 0.4
CHECKED_VALUES = 2**22
RANKED_ROWS = 1024
STEPS = 31


def prune(dataset: Dataset, network: Network) -> Network:
    """Return the Network with as many of its weakest edges replaced by their means as may be."""
    count = min(len(dataset.train), max(RANKED_ROWS, CHECKED_VALUES // network.inputs))
    rows = dataset.train.take(np.random.default_rng(0).permutation(len(dataset.train))[:count])
    features = dataset.schema.encode(rows.values)
    outputs = network(features)
    if dataset.schema.classes:
        allowed = np.full(outputs.shape[1], SPREAD_SHARE * outputs.std(axis=0).mean())
    else:
        errors = np.sqrt(np.mean((outputs - rows.targets) ** 2, axis=0))
        allowed = np.minimum(SPREAD_SHARE * outputs.std(axis=0), ERROR_SHARE * errors)
    if not allowed.all():
        return network
    extremes = [features.argmin(axis=0), features.argmax(axis=0)]
    ranked_rows = np.union1d(np.arange(min(count, RANKED_ROWS)), extremes)
    means, scores = _rank(network, features[ranked_rows], outputs.std(axis=0) / allowed)
    masks = [edge_mask(*pair) for pair in zip(network.layers, network.shape, strict=False)]
    ranked = np.concatenate([score[mask] for score, mask in zip(scores, masks, strict=True)])

    def without(threshold: float) -> Network:
        layers = []
        for layer, mean, score in zip(network.layers, means, scores, strict=True):
            kept = score >= min(threshold, score.max())
            bias = layer.bias + (mean * ~kept).sum(axis=0)
            layers.append(replace(layer, terms=keep_edges(layer, kept), bias=bias))
        return replace(network, layers=tuple(layers))

    def harms(threshold: float) -> bool:
        return not (abs(without(threshold)(features) - outputs) <= allowed).all()

    # An edge that scores over 1 moves an output too far by itself.
    weak = np.sort(ranked[ranked < 1])
    thresholds = np.unique(np.nextafter(weak[:: len(weak) // STEPS + 1], np.inf))
    harmless = bisect_left(thresholds, True, key=harms)
    return without(thresholds[harmless - 1]) if harmless else network


def _rank(network: Network, features: Floats, worth: Floats) -> tuple[list[Floats], list[Floats]]:
    """Return each layer's edge means and scores, both (inputs, sums).

    An edge scores the part of its sum's deviation that is its own, times the worth of that sum.
    A node is worth what its edges score, and an output is worth `worth`.
    """
    means: list[Floats] = []
    scores: list[Floats] = []
    for layer, inputs in zip(network.layers[::-1], network.trace(features)[-2::-1], strict=True):
        sums = np.zeros((len(layer.bias), len(inputs)))
        mean, deviation = np.zeros((2, inputs.shape[1], len(sums)))
        for source, x in enumerate(inputs.T):
            values = edge_values(layer, source, x)
            mean[source], deviation[source] = values.mean(axis=1), values.std(axis=1)
            sums += values
        if layer.groups is not None:
            nodes, worth = worth, np.zeros(len(sums))
            for group, value in zip(layer.groups, nodes, strict=True):
                worth[list(group)] += value
        means.insert(0, mean)
        scores.insert(0, deviation * worth / (sums.std(axis=1) + 1e-300))
        worth = scores[0].sum(axis=1)
    return means, scores
