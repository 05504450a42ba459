import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler
from sklearn.utils.estimator_checks import (
    check_dataframe_column_names_consistency,
    parametrize_with_checks,
)

import kan2hls
from kan2hls import InputError, KANClassifier, KANRegressor
from tests.support.toy_data import moons, uniform

QUICK = [KANClassifier((4,), epochs=3), KANRegressor((4,), epochs=2)]


@pytest.fixture(scope="module")
def patients():
    random = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "dose": random.uniform(0, 500, 400),
            "ward": random.choice(["north", "south", None], 400),
            "stage": pd.Categorical(random.integers(1, 4, 400)),
            "smoker": random.random(400) < 0.5,
        }
    )
    ill = (frame["dose"] > 250) ^ (frame["ward"] == "north")
    frame.loc[::20, "dose"] = np.nan
    labels = pd.Series(np.where(ill, "ill", "well"), name="state")
    return frame, labels, KANClassifier((4,), epochs=10, random_state=0).fit(frame, labels)


@parametrize_with_checks(QUICK)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("estimator", QUICK)
def test_column_names_are_checked(estimator):
    check_dataframe_column_names_consistency(type(estimator).__name__, estimator)


def test_a_grid_search_over_a_pipeline_prefers_curves_on_moons():
    pipeline = make_pipeline(MinMaxScaler(), KANClassifier((), order=1, epochs=10, random_state=0))
    search = GridSearchCV(pipeline, {"kanclassifier__grid": [1, 6]}, cv=2).fit(*moons(600))
    assert search.best_params_ == {"kanclassifier__grid": 6}
    assert search.score(*moons(2000, seed=1)) > 0.95


def test_a_frame_may_hold_text_categories_and_missing_cells(patients):
    frame, labels, model = patients
    assert model.score(frame, labels) > 0.95
    columns = model.data_.dataset.schema.columns
    assert [column.levels for column in columns] == [0, 2, 3, 2]
    with pytest.raises(InputError, match="X, row 1, column 'ward': 'east' is not a category seen"):
        model.predict(frame.assign(ward="east"))


def test_a_fitted_classifier_gives_formulas_and_a_plot(patients):
    frame, _, model = patients
    printed = {}
    exec(model.formulas("python"), printed)
    assert np.mean(printed["predict"](frame) == model.predict(frame)) > 0.98
    assert "dose" in [text.get_text() for text in model.plot().axes[0].texts]


def test_a_fitted_regressor_becomes_an_exported_project(tmp_path):
    x = uniform(300, 2)
    targets = pd.DataFrame({"sum": x.sum(axis=1), "square": x[:, 0] ** 2})
    fitted = KANRegressor((4,), epochs=15, random_state=0).fit(x, targets)
    model = fitted.to_model("fixed", tolerance=0.01)
    frame = pd.DataFrame(x, columns=["column1", "column2"])
    answers = kan2hls.predict(model, frame, "fixed")
    assert list(answers) == ["sum", "square"]
    assert answers.to_numpy() == pytest.approx(fitted.predict(x), abs=0.05)
    kan2hls.save(model, "sums", tmp_path)
    kan2hls.export("sums", workspace=tmp_path, form="fixed")
    assert list((tmp_path / "hls_projects/sums-fixed/rtl").glob("*.v"))


def test_options_of_other_tasks_or_misspelt_are_refused(patients):
    with pytest.raises(InputError, match="to_model has no option 'budget'"):
        patients[2].to_model(budget=5)
    with pytest.raises(InputError, match="--tolerance does not apply to a classifier"):
        patients[2].to_model(tolerance=0.1)


def test_importing_the_estimators_does_not_load_torch():
    code = "import sys; from kan2hls import KANClassifier; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_a_model_takes_the_frame_that_its_estimator_was_fitted_on():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(40, 2)))
    fitted = KANRegressor(epochs=1, random_state=0).fit(frame, frame[0])
    answers = kan2hls.predict(fitted.to_model("float"), frame)
    np.testing.assert_array_equal(answers["0"], fitted.predict(frame))
