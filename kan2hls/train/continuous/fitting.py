"""Raises and lowers the price of error until the Circuit just meets the tolerance."""

from dataclasses import dataclass, replace

import numpy as np

from kan2hls.circuit.cost import estimate
from kan2hls.circuit.inference import predict
from kan2hls.circuit.interpreter import run
from kan2hls.circuit.lowering import translate
from kan2hls.data.dataset import Dataset, Rows
from kan2hls.emit.boards import BOARDS
from kan2hls.errors import InputError
from kan2hls.model.arrays import Floats
from kan2hls.model.codes import OutputScale, encode
from kan2hls.model.model import Form, Metrics
from kan2hls.model.schema import Schema
from kan2hls.model.terms import Interpolated
from kan2hls.progress import track
from kan2hls.train.continuous.assembly import assemble
from kan2hls.train.continuous.nodes import DSP_LUTS, EDGE_LUTS, survey
from kan2hls.train.continuous.plans import Plan, plans
from kan2hls.train.continuous.stages import stages

TOLERANCES = (1e-6, 0.5)
# Where the float form itself labels the rows, as for a PDE. Its training rows seek out corners and
# thin layers, and may be further off.
EXACT_TOLERANCE, TRAINING_SLACK = 1e-3, 3
# Added in quadrature, this keeps any error within 10% of itself or under 0.5% of the spread.
LEAST_TOLERANCE = 1.8e-3
# A default tolerance may be missed by this factor, for a jump or a pole that tables follow badly.
DEFAULT_SLACK = 3
MIN_ROWS, MAX_ROWS = 4096, 32768
# How far a copy of a row moves in each column, as a share of that column's sorted values.
JITTER = 0.03
TRIALS = 10
# A tolerance that this many times the first price does not buy is out of reach.
MAX_RAISE = 1e4
# Beyond a tenth of the default chip's DSPs, interpolation gives way to larger tables.
MAX_DSP = BOARDS["zcu104"].dsp // 10
# Errors this close under the tolerance end the trials.
CLOSE = 0.93


@dataclass(frozen=True, eq=False)
class Check:
    """Rows on which every trial is compared with the float form."""

    values: Floats  # (n, columns)
    expected: Floats  # (n, outputs)
    spreads: Floats  # (outputs,)


@dataclass(frozen=True, eq=False)
class Trial:
    form: Form
    distances: Floats  # (outputs,) RMS from the float form over the spread, in the worst check
    lut: int
    dsp: int


def fixed_form(dataset: Dataset, float_form: Form, tolerance: float | None = None) -> Form:
    """Return a small fixed form whose RMS distance from `float_form` is within `tolerance`.

    The tolerance is a fraction of each output's spread. By default it follows from the float
    form's own error, so that the fixed form's is at most 10% more.
    """
    if tolerance is not None and not TOLERANCES[0] <= tolerance <= TOLERANCES[1]:
        raise InputError(
            f"The tolerance {tolerance:g} is out of range. Give a fraction of the output's spread "
            f"from {TOLERANCES[0]:g} to {TOLERANCES[1]:g}, such as 0.001."
        )
    schema, rng = dataset.schema, np.random.default_rng(0)
    rows = dataset.train.join(dataset.validation)
    spreads = _spreads(rows, np.ones(1))
    checks, default = _checks(dataset, float_form, spreads, rng)
    allowed = np.full(len(spreads), tolerance) if tolerance else default
    if len(rows) < MIN_ROWS:
        copies = _spread_out(schema, rows.values, rng)
        checks.append(Check(copies, predict(schema, float_form, copies), spreads))

    values = _spread_out(schema, rows.values, rng)
    chain = stages(schema, float_form.network, values[0])
    margin = 0.125 + 2 / np.sqrt(len(rows))
    levels = survey(schema, float_form.network, chain, values, margin, spreads)
    # At the right prices, each edge takes about an equal share of the squared error.
    edges = sum(node.luts for level in levels for node in level) / EDGE_LUTS
    prices = (1 + edges) / allowed**2
    best = _cheapest(plans(chain, levels, prices), prices, checks, allowed)

    worst = (best.distances / allowed).argmax()
    distance, limit = best.distances[worst], allowed[worst]
    if distance > limit * (1 if tolerance else DEFAULT_SLACK):
        raise InputError(
            f"No circuit comes within {limit:.1e} of the float form's {schema.outputs[worst]!r}: "
            f"the closest is {distance:.1e} away. Give a larger tolerance, or leave out the fixed "
            "form."
        )
    note = f"RMS distance from the float form: {distance:.1e} of the spread (aim {limit:.1e})."
    return replace(best.form, structure=_structure(best.form), metrics=Metrics(notes=(note,)))


def _spreads(rows: Rows, otherwise: Floats) -> Floats:
    spreads = rows.targets.std(axis=0)
    return np.where(spreads > 1e-12 * abs(rows.targets).max(axis=0), spreads, otherwise)


def _checks(
    dataset: Dataset, float_form: Form, spreads: Floats, rng: np.random.Generator
) -> tuple[list[Check], Floats]:
    """Return checks on the training and validation rows, and each output's default tolerance."""
    checks, errors = [], []
    for part in filter(len, (dataset.train, dataset.validation)):
        rows = part.take(rng.permutation(len(part))[:MAX_ROWS])
        expected = predict(dataset.schema, float_form, rows.values)
        checks.append(Check(rows.values, expected, _spreads(rows, spreads)))
        errors.append(_rms(expected - rows.targets) / checks[-1].spreads)
    if np.max(errors) < 1e-9:
        checks[:-1] = [replace(c, spreads=c.spreads * TRAINING_SLACK) for c in checks[:-1]]
        return checks, np.full(len(spreads), EXACT_TOLERANCE)
    # A distance of r errors raises the error by r**2 / 2, give or take r / sqrt(rows). Three
    # times that luck, on as many rows as were kept for validation, leaves the rise under 8%.
    luck = 3 / np.sqrt(len(checks[-1].values))
    share = np.sqrt(luck**2 + 2 * 0.08) - luck
    return checks, np.maximum(share * np.min(errors, axis=0), LEAST_TOLERANCE)


def _cheapest(plans: list[Plan], prices: Floats, checks: list[Check], allowed: Floats) -> Trial:
    """Return the smallest trial that passes every check, or else of those that come closest."""
    trials, raised, dsp_luts = [], np.ones(len(prices)), DSP_LUTS
    for count in track(range(TRIALS), "Fitting tables"):
        trials.append(_try(assemble(plans, prices * raised, dsp_luts), checks))
        ratios = trials[-1].distances / allowed
        if trials[-1].dsp > MAX_DSP:
            dsp_luts = min(2 * dsp_luts, 8 * DSP_LUTS)
        elif ((ratios > CLOSE) & (ratios <= 1)).all():
            break
        # Squared error falls as 1 / price. Later steps are shorter, as tables change in jumps.
        raised *= (2 * ratios / (1 + CLOSE)).clip(0.25, 4) ** (2 * 0.9**count)
        raised = raised.clip(1 / MAX_RAISE, MAX_RAISE)
    misses = [(trial.distances / allowed).max() for trial in trials]
    limit = 1 if min(misses) <= 1 else min(misses) / CLOSE
    passed = [trial for trial, miss in zip(trials, misses, strict=True) if miss <= limit]
    return min(passed, key=lambda t: (t.dsp > MAX_DSP, t.lut + DSP_LUTS * t.dsp))


def _try(form: Form, checks: list[Check]) -> Trial:
    """Set a design's output offsets, and measure it through its Circuit."""
    circuit, steps = translate(form), [port.scale for port in form.scales]
    gaps = [c.expected - run(circuit, encode(form.codes, c.values)) * steps for c in checks]
    offsets = np.concatenate(gaps).mean(axis=0)
    scales = tuple(map(OutputScale, steps, offsets.tolist()))
    distances = [_rms(gap - offsets) / c.spreads for gap, c in zip(gaps, checks, strict=True)]
    size = estimate(circuit)
    return Trial(replace(form, scales=scales), np.max(distances, axis=0), size.lut, size.dsp)


def _rms(differences: Floats) -> Floats:
    return np.sqrt(np.mean(differences**2, axis=0))


def _spread_out(schema: Schema, values: Floats, rng: np.random.Generator) -> Floats:
    """Return rows in random order: a sample of many, or few with copies that are moved a little."""
    if len(values) >= MIN_ROWS:
        extremes = [pick(cells) for cells in values.T for pick in (np.nanargmin, np.nanargmax)]
        sample = np.union1d(rng.permutation(len(values))[:MAX_ROWS], extremes)
        return values[rng.permutation(sample)]
    copies = values[rng.integers(len(values), size=MIN_ROWS - len(values))]
    for column, cells, moved in zip(schema.columns, values.T, copies.T, strict=True):
        known = np.sort(cells[~np.isnan(cells)])
        if not column.levels and len(known):
            ranks = sum(np.searchsorted(known, moved, side) for side in ("left", "right")) / 2
            ranks += rng.normal(-0.5, JITTER * len(known), len(moved))
            present = ~np.isnan(moved)
            moved[present] = np.interp(ranks, np.arange(len(known)), known)[present]
    return rng.permutation(np.concatenate([values, copies]))


def _structure(form: Form) -> str:
    layers = form.network.layers
    tables = [term for layer in layers for term in layer.terms if isinstance(term, Interpolated)]
    sloped = sum(term.coefficients.shape[1] > 1 for term in tables)
    sums = [layer for layer in layers if layer.groups is None]
    counts = {
        "interpolated table": sloped,
        "plain table": len(tables) - sloped,
        "product": sum(len(group) > 1 for layer in layers for group in layer.groups or ()),
        "weight": sum(
            term.parameters
            for layer in sums
            for term in layer.terms
            if not isinstance(term, Interpolated)
        ),
    }
    parts = [f"{count} {name}{'s' * (count > 1)}" for name, count in counts.items() if count]
    return ", ".join(parts) or "constants"
