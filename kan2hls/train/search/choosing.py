"""Chooses among the candidates: by their exam scores, and by their size as Yosys measures it."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace

import numpy as np

from kan2hls.circuit.pipelining import stage_levels
from kan2hls.errors import InputError
from kan2hls.model.model import Form, Metrics
from kan2hls.tools.yosys import Size
from kan2hls.train.search.lessons import Exam
from kan2hls.train.search.measuring import CLOCK_MHZ
from kan2hls.train.search.trials import Candidate, Trial

# Scores this close are a tie, which the smaller circuit wins.
TIE = 1e-4
# Without a budget, scores within one standard error of the best, up to this much, are as good.
MAX_NOISE = 0.0025
# Each point of the front scores this much more than the one before.
FRONT_GAIN = 0.002
# A useful circuit gains at least this share of what the best one gains over a constant answer.
USEFUL = 0.5
# Below this size, tries vary too much for a structure to be judged by a few, and cost little.
TINY_LUTS = 16
# Pairs measured before the choice starts to play safe.
PATIENCE = 4


@dataclass
class Chooser:
    exam: Exam
    budget: int | None
    measure: Callable[[list[Form]], list[Size]]
    candidates: list[Candidate] = field(default_factory=list)
    sizes: dict[Candidate, Size] = field(default_factory=dict)

    def leaders(
        self, kin: Callable[[Trial], Hashable], lag: float
    ) -> tuple[float, list[Candidate]]:
        """Return the size worth refining, and the best try at it from each kin, best first.

        Those that lose more than `lag` times what the best one does are left out.
        """
        goal = max(self._pick(self.candidates).lut, 1)
        if self.budget is not None:
            larger = min(self.budget, 2 * goal + 4)
            goal = max(goal, larger)
        best = max(candidate.score for candidate in self.candidates)

        def loss_at_goal(candidate: Candidate) -> float:
            # Near the goal, what a circuit loses falls about in proportion to its size.
            ratio = max(candidate.lut, 1) / goal
            return (best - candidate.score + 0.002) * ratio ** (1.5 if ratio > 1 else 0.7)

        near = [c for c in self.candidates if c.lut <= 1.6 * goal + 2] or self.candidates
        # A far smaller try promises more than it may keep, so it counts only for want of another.
        least, lag = (0, np.inf) if goal < TINY_LUTS else (0.8 * goal, lag)
        near = sorted(near, key=lambda c: (c.lut < least, loss_at_goal(c)), reverse=True)
        leaders = {kin(c.trial): c for c in near}
        ranked = sorted(leaders.values(), key=loss_at_goal)
        return goal, [c for c in ranked if loss_at_goal(c) <= lag * loss_at_goal(ranked[0])]

    def choose(self, front_size: int) -> tuple[Form, tuple[Form, ...]]:
        """Return the choice and the front, measuring until no other candidate promises more."""
        rounds = 0
        while (best := self._pick(self._usable(rounds))) not in self.sizes:
            others = [c for c in self._usable(rounds) if c is not best and c not in self.sizes]
            # Two at a time, whatever --jobs is, which must not change the result.
            self._measure([best, self._pick(others)] if others else [best])
            rounds += 1
        if self.budget is not None and (self._lut(best) > self.budget or not self._useful(best)):
            best = min(filter(self._useful, self.candidates), key=self._lut)
            self._measure([best])
            if self._lut(best) > self.budget:
                raise InputError(
                    f"No useful circuit fits in {self.budget} LUT. The smallest that was found "
                    f"takes {self._lut(best)} LUT: raise --lut-budget to that or more."
                )
        self._measure(self._spaced(best, front_size))
        front = self._front(list(filter(self._shallow, self.sizes)), best)
        return self._form(best), tuple(map(self._form, front))

    def _lut(self, candidate: Candidate) -> float:
        """Return the measured size, or the estimate corrected by the structure's measured ones."""
        if candidate in self.sizes:
            return self.sizes[candidate].lut
        peers = [c for c in self.sizes if c.trial.structure == candidate.trial.structure and c.lut]
        return candidate.lut * float(min((self.sizes[c].lut / c.lut for c in peers), default=1))

    def _shallow(self, candidate: Candidate) -> bool:
        return candidate not in self.sizes or self.sizes[candidate].stage <= stage_levels(CLOCK_MHZ)

    def _useful(self, candidate: Candidate) -> bool:
        constant = self.exam.rewards.sum(axis=0).max()
        best = max(other.score for other in self.candidates)
        return bool(candidate.score >= min(constant + USEFUL * (best - constant), best - MAX_NOISE))

    def _usable(self, rounds: int) -> list[Candidate]:
        """List what may still be chosen. Patience runs out: unmeasured ones need a margin then."""
        usable = list(filter(self._shallow, self.candidates)) or self.candidates
        if rounds < (PATIENCE if self.budget is not None else 1):
            return usable
        if self.budget is None:
            return [c for c in usable if c in self.sizes] or usable
        room = self.budget * 0.96 ** (rounds - PATIENCE + 1)
        return [c for c in usable if c in self.sizes or self._lut(c) <= room] or usable

    def _pick(self, candidates: list[Candidate]) -> Candidate:
        """Return the smallest of the best candidates within the budget, or else the smallest."""
        fitting = [c for c in candidates if self.budget is None or self._lut(c) <= self.budget]
        if not fitting:
            return min(candidates, key=self._lut)
        best = max(candidate.score for candidate in fitting)
        error = np.sqrt(best * max(1 - best, 0) / self.exam.rows)
        noise = TIE if self.budget is not None else np.clip(error, TIE, MAX_NOISE)
        good = (candidate for candidate in fitting if candidate.score >= best - noise)
        return min(good, key=lambda candidate: (self._lut(candidate), -candidate.score))

    def _front(self, candidates: list[Candidate], chosen: Candidate) -> list[Candidate]:
        """Return the choice and the candidates that gain on all smaller ones, smallest first."""
        front: list[Candidate] = []
        ranked = dict.fromkeys([chosen, *candidates])
        for candidate in sorted(ranked, key=lambda c: (self._lut(c), c is not chosen, -c.score)):
            best = max((point.score for point in front), default=-np.inf)
            if candidate is chosen or candidate.score > best + FRONT_GAIN:
                front.append(candidate)
        return front

    def _spaced(self, chosen: Candidate, count: int) -> list[Candidate]:
        """Return points of the front as far apart in size as can be, from the choice too."""
        front, points = self._front(list(filter(self._useful, self.candidates)), chosen), [chosen]

        def gap(candidate: Candidate) -> float:
            return min(abs(np.log((self._lut(candidate) + 5) / (self._lut(p) + 5))) for p in points)

        while len(points) <= count and gap(farthest := max(front, key=gap)) > 0.15:
            points.append(farthest)
        return points[1:]

    def _measure(self, candidates: list[Candidate]) -> None:
        new = [candidate for candidate in candidates if candidate not in self.sizes]
        sizes = self.measure([candidate.form for candidate in new])
        self.sizes.update(zip(new, sizes, strict=True))

    def _form(self, candidate: Candidate) -> Form:
        metrics = Metrics(lut=self.sizes[candidate].lut)
        if self.exam.copies_only:
            note = "Rows are few: its validation accuracy is on noisy copies of them."
            scores = {"validation_accuracy": candidate.score}
            metrics = replace(metrics, scores=scores, notes=(note,))
        return replace(candidate.form, metrics=metrics)
