"""A layer seen edge by edge, whatever terms each edge is the sum of."""

from dataclasses import fields, replace
from typing import Any

import numpy as np

from kan2hls.model.arrays import Floats, Ints
from kan2hls.model.network import Layer, Network
from kan2hls.model.terms import Dense, FloatTerm, Formula, Spline


def edge_mask(layer: Layer, inputs: int) -> np.ndarray:
    """Mark the edges of a float layer that are not pruned: (inputs, sums)."""
    mask = np.zeros((inputs, len(layer.bias)), dtype=bool)
    for term in layer.terms:
        assert isinstance(term, FloatTerm)
        if isinstance(term, Formula):
            mask[term.sources[term.gain != 0], term.targets[term.gain != 0]] = True
        else:
            used = term.weights != 0 if isinstance(term, Dense) else term.coefficients.any(axis=2)
            rows, columns = np.nonzero(used)
            mask[term.sources[rows], term.targets[columns]] = True
    return mask


def spline_mask(layer: Layer, inputs: int) -> np.ndarray:
    """Mark the edges that have a spline among their terms: (inputs, sums)."""
    splines = tuple(term for term in layer.terms if isinstance(term, Spline))
    return edge_mask(replace(layer, terms=splines), inputs)


def edge_count(network: Network) -> int:
    return sum(int(mask.sum()) for mask in map(edge_mask, network.layers, network.shape))


def spline_count(network: Network) -> int:
    return sum(int(mask.sum()) for mask in map(spline_mask, network.layers, network.shape))


def piecewise_note(network: Network) -> str:
    return f"{spline_count(network):,} of {edge_count(network):,} edges stay Piecewise."


def edge_values(layer: Layer, source: int, x: Floats) -> Floats:
    """Return what one input of a float layer adds to each sum: (n,) -> (sums, n)."""
    sums = np.zeros((len(layer.bias), len(x)))
    for term in layer.terms:
        assert isinstance(term, FloatTerm)
        rows = np.flatnonzero(term.sources == source)
        if len(rows):
            replace(_take(term, rows), sources=rows * 0).add_to(sums, x[None])
    return sums


def keep_edges(layer: Layer, mask: np.ndarray) -> tuple[FloatTerm, ...]:
    """Return a float layer's terms, cut down to the edges marked in (inputs, sums)."""
    terms = []
    for term in layer.terms:
        assert isinstance(term, FloatTerm)
        if isinstance(term, Formula):
            term = _take(term, np.flatnonzero(mask[term.sources, term.targets]))
        else:
            kept = mask[np.ix_(term.sources, term.targets)]
            columns = kept.any(axis=0)
            if isinstance(term, Dense):
                constants = {"weights": (term.weights * kept)[:, columns]}
            else:
                constants = {"coefficients": (term.coefficients * kept[..., None])[:, columns]}
            term = replace(term, targets=term.targets[columns], **constants)
            term = _take(term, np.flatnonzero(kept.any(axis=1)))
        if term.parameters:
            terms.append(term)
    return tuple(terms)


def _take(term: FloatTerm, rows: Ints) -> FloatTerm:
    """Return the part of a term that belongs to some entries of its `sources`."""
    arrays: dict[str, Any] = {
        field.name: value[rows]
        for field in fields(term)
        if isinstance(value := getattr(term, field.name), np.ndarray)
        and (field.name != "targets" or isinstance(term, Formula))
    }
    return replace(term, **arrays)
