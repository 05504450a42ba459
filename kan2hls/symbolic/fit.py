"""The symbolic pass: the cheapest formulas that, once tuned, answer as the float form does."""

from collections import Counter

import numpy as np

from kan2hls.data.dataset import Dataset
from kan2hls.model.edges import piecewise_note, spline_count
from kan2hls.model.model import Form, Metrics
from kan2hls.model.network import Network
from kan2hls.model.terms import Formula, Polynomial
from kan2hls.symbolic import candidates, curves
from kan2hls.symbolic.choice import choose
from kan2hls.symbolic.likeness import Likeness, likenesses
from kan2hls.symbolic.tuning import sensitivities, tune
from kan2hls.train.threads import one_thread

ROUNDS = 6
# The factor by which tuning is first expected to cut the loss, and the most that it is hoped to.
EXPECTED_GAIN, HOPED_GAIN = 8, 60
# A distance that tuning could only improve on in digits that nobody reads.
EXACT = 0.01


@one_thread()
def symbolic_form(dataset: Dataset, float_form: Form, seed: int = 0) -> Form:
    """Return the form with its spline edges as formulas. Its other edges and its nodes stay."""
    network, random = float_form.network, np.random.default_rng(seed)
    if count := spline_count(network):
        network = _search(network, *likenesses(dataset, network, count, random), random)
    return Form(
        network, structure=_describe(network), metrics=Metrics(notes=(piecewise_note(network),))
    )


def _search(
    network: Network, tuning: Likeness, checking: Likeness, random: np.random.Generator
) -> Network:
    """Try polynomials alone, then the whole library within ever smaller budgets of loss."""
    network = curves.with_clamps(network, np.concatenate([tuning.features, checking.features]))
    edges = curves.sample(network, tuning.features, sensitivities(network, tuning, random))
    allowance, known = tuning.allowance, candidates.polynomials(edges)
    quintics = known[-1].losses

    def measure(result: Network) -> float:
        return max(tuning.distance(result), checking.distance(result))

    def attempt(budget: float, piecewise: bool) -> tuple[Network, float, float]:
        """Return a Network, its distance, and the budget that would have brought that to 0.8."""
        choice = choose(edges, known, budget, piecewise)
        result = choice.apply(network)
        distance = measure(result)
        if len(choice.curves) and distance > EXACT:
            tuned = tune(network, choice, tuning).apply(network)
            if (after := measure(tuned)) < distance:
                result, distance = tuned, after
        return result, distance, choice.loss * max(0.8 / max(distance, 0.8), 0.1) ** 2

    budget = EXPECTED_GAIN * allowance
    if quintics.sum() < HOPED_GAIN * allowance:
        for _ in range(2):
            result, distance, needed = attempt(max(budget, 1.2 * quintics.sum()), piecewise=False)
            if distance <= 1:
                return result
            budget = min(budget, needed)
            if budget < quintics.sum():
                break
    known += candidates.formulas(edges, np.flatnonzero(quintics > 0.1 * budget / len(edges)))
    for _ in range(ROUNDS):
        result, distance, budget = attempt(max(budget, 1e-6 * allowance), piecewise=True)
        if distance <= 1:
            return result
    return network


def _describe(network: Network) -> str:
    counts: Counter[str] = Counter()
    for layer in network.layers:
        for term in layer.terms:
            if isinstance(term, Polynomial):
                counts["polynomial"] += int(term.coefficients.any(axis=2).sum())
            elif isinstance(term, Formula):
                counts[term.function] += len(term.gain)
    return "Terms: " + (", ".join(f"{n:,} {name}" for name, n in counts.most_common()) or "none")
