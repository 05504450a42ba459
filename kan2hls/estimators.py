"""KANs as scikit-learn estimators. Only `fit` and the making of other forms load torch."""

from numbers import Integral
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import Tags, check_array, check_consistent_length, check_random_state
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data

from kan2hls.circuit.inference import choose_class, float_outputs, probabilities
from kan2hls.data import splits
from kan2hls.data.cells import holds_numbers
from kan2hls.data.columns import learn_columns, read_values
from kan2hls.data.dataset import Dataset, Rows
from kan2hls.data.preparation import Data
from kan2hls.data.table import Table, as_table
from kan2hls.errors import InputError
from kan2hls.model.arrays import Floats
from kan2hls.model.model import Model
from kan2hls.model.schema import Schema
from kan2hls.pipeline import models
from kan2hls.pipeline.forms import check_task
from kan2hls.pipeline.options import TrainOptions, only
from kan2hls.pipeline.training import complete
from kan2hls.train.options import FloatOptions

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# Fewer rows than this are all trained on, with none kept back for validation.
MIN_SPLIT_ROWS = 10


class _KAN(BaseEstimator):
    """What the two estimators share."""

    def __init__(
        self,
        hidden: tuple[int, ...] | None = None,
        grid: int = 6,
        order: int = 3,
        *,
        epochs: int | None = None,
        device: str = "cpu",
        random_state: Any = None,
    ) -> None:
        self.hidden = hidden
        self.grid = grid
        self.order = order
        self.epochs = epochs
        self.device = device
        self.random_state = random_state

    def to_model(self, form: Any = None, **options: Any) -> Model:
        """Return a Model to save and export, with every form or just those named.

        The options are those of `kan2hls train` for a fixed form: lut_budget, tolerance, effort,
        jobs and scheduler.
        """
        check_is_fitted(self)
        if unknown := set(options) - {"lut_budget", "tolerance", "effort", "jobs", "scheduler"}:
            raise InputError(f"to_model has no option {min(unknown)!r}. Check its spelling.")
        settings = only(TrainOptions, {**options, "form": form, "seed": self.seed_})
        check_task(self.data_.dataset, settings)
        return complete("kan", "table", self.form_, self.data_, settings)

    def formulas(self, format: str = "text") -> str:
        """Run the symbolic pass, and return its result as text, latex or python."""
        return models.formulas(self.to_model("symbolic"), format)

    def plot(self) -> "Figure":
        """Return a diagram of the network, with the function on each edge."""
        from kan2hls.report.diagram import network_figure

        return network_figure(self.to_model("float"))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _fit(
        self,
        table: Table,
        targets: np.ndarray,
        outputs: tuple[str, ...],
        classes: tuple[str, ...] = (),
        class_weights: Floats | None = None,
    ) -> Self:
        from kan2hls.train.floating import train_float

        check_consistent_length(table.frame, targets)
        seed = self.random_state
        if not isinstance(seed, Integral):
            seed = check_random_state(seed).randint(2**31 - 1)
        hidden = self.hidden if self.hidden is None else tuple(np.ravel(self.hidden).tolist())
        options = FloatOptions(
            None, hidden, self.grid, self.order, int(seed), self.device, self.epochs, quick=True
        )

        cells = dict(table.frame.items())
        categorical = [name for name in cells if isinstance(cells[name].dtype, pd.CategoricalDtype)]
        numeric = [name for name in cells if holds_numbers(cells[name])]
        columns, notes = learn_columns(
            table, table.names, np.arange(len(table)), categorical, numeric
        )
        rows = Rows(read_values(columns, table), targets)
        size = splits.VALIDATION_SIZE * (len(rows) >= MIN_SPLIT_ROWS)
        train, validation = map(rows.take, splits.split(targets, size, options.seed))
        dataset = Dataset(
            Schema(columns, outputs, classes), train, validation or train, class_weights
        )

        self.form_ = train_float(dataset, "kan", options)
        self.data_ = Data(dataset, train.take(slice(0)), tuple(notes))
        self.seed_, self.names_ = options.seed, table.names
        return self

    def _table(self, X: Any, reset: bool) -> Table:
        """Return X with the names that it had in `fit`. Only a data frame may hold text."""
        if not reset:
            check_is_fitted(self)
        framed = isinstance(X, pd.DataFrame) and not X.empty
        X = validate_data(
            self, X, reset=reset, skip_check_array=framed, ensure_all_finite="allow-nan"
        )
        if not reset:
            X = pd.DataFrame(X, copy=False).set_axis(self.names_, axis=1)
        return as_table(X, "X")

    def _outputs(self, X: Any) -> Floats:
        table = self._table(X, reset=False)
        schema = self.data_.dataset.schema
        return float_outputs(schema, self.form_.network, read_values(schema.columns, table))

    def _require_targets(self, y: Any) -> None:
        if y is None:
            raise InputError(
                f"{type(self).__name__} requires y to be passed, but the target y is None."
            )


class KANClassifier(ClassifierMixin, _KAN):
    """A Kolmogorov-Arnold network that classifies the rows of an array or a data frame.

    hidden: the widths of the hidden layers; by default one layer that suits the table.
    grid, order: the intervals and the degree of each spline.
    class_weight: "balanced", or a dict from class to weight.
    epochs: a limit; validation rows usually stop training sooner.
    device: where torch trains, such as "cuda".
    """

    def __init__(
        self,
        hidden: tuple[int, ...] | None = None,
        grid: int = 6,
        order: int = 3,
        *,
        class_weight: str | dict | None = None,
        epochs: int | None = None,
        device: str = "cpu",
        random_state: Any = None,
    ) -> None:
        super().__init__(
            hidden, grid, order, epochs=epochs, device=device, random_state=random_state
        )
        self.class_weight = class_weight

    def fit(self, X: Any, y: Any) -> Self:
        self._require_targets(y)
        table, labels = self._table(X, reset=True), column_or_1d(y, warn=True)
        check_classification_targets(labels)
        classes, targets = np.unique(labels, return_inverse=True)
        if len(classes) < 2:
            raise InputError("y has only one class. Add rows of another.")
        weights = None
        if self.class_weight is not None:
            weights = compute_class_weight(self.class_weight, classes=classes, y=labels)
            weights /= weights[targets].mean()
        self.classes_ = classes
        return self._fit(table, targets, _names(y, 1), tuple(map(str, classes)), weights)

    def decision_function(self, X: Any) -> Floats:
        """Return a score for each class, or for two classes the lead of the second."""
        scores = self._outputs(X)
        return scores[:, 0] if scores.shape[1] == 1 else scores

    def predict_proba(self, X: Any) -> Floats:
        return probabilities(self._outputs(X))

    def predict(self, X: Any) -> np.ndarray:
        answers = choose_class(self._outputs(X))
        return self.classes_[answers]


class KANRegressor(RegressorMixin, _KAN):
    """A Kolmogorov-Arnold network for one or more continuous outputs.

    It takes the parameters of KANClassifier, except class_weight.
    """

    def fit(self, X: Any, y: Any) -> Self:
        self._require_targets(y)
        table = self._table(X, reset=True)
        targets = check_array(
            y, dtype=np.float64, ensure_2d=False, ensure_min_samples=2, input_name="y"
        )
        self.flat_, targets = targets.ndim == 1, targets.reshape(len(targets), -1)
        return self._fit(table, targets, _names(y, targets.shape[1]))

    def predict(self, X: Any) -> Floats:
        outputs = self._outputs(X)
        return outputs[:, 0] if self.flat_ else outputs

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags


def _names(y: Any, count: int) -> tuple[str, ...]:
    """Return the names that pandas gives the targets, or else y, or y1, y2, ..."""
    if isinstance(y, pd.DataFrame):
        return tuple(map(str, y.columns))
    if isinstance(y, pd.Series) and y.name is not None:
        return (str(y.name),)
    return ("y",) if count == 1 else tuple(f"y{place}" for place in range(1, count + 1))
