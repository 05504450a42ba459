"""The built-in data sets: where each comes from, how it is split, and the paper's shapes."""

import os
from dataclasses import dataclass, replace
from pathlib import Path

import cattrs
import numpy as np
import pandas as pd
import yaml

from kan2hls.data.options import DataOptions
from kan2hls.data.preparation import Data, prepare
from kan2hls.data.reading import read_table
from kan2hls.data.table import Table, as_table
from kan2hls.errors import InputError, RunError
from kan2hls.progress import log

DOWNLOAD_TIMEOUT_S = 30


@dataclass(frozen=True)
class Download:
    file: str
    address: str
    sha256: str


@dataclass(frozen=True)
class Moons:
    """Points drawn by scikit-learn's `make_moons`; the test points are drawn afresh."""

    noise: float
    rows: int
    test_rows: int


@dataclass(frozen=True)
class Recipe:
    """A file in datasets/. Its rows come from one of `download`, `moons` and `scikit_learn`."""

    citation: str
    label: str
    seed: int
    models: dict[str, dict]
    test_size: float | None = None
    download: Download | None = None
    sheet: str | None = None  # of a downloaded workbook
    moons: Moons | None = None
    scikit_learn: str | None = None  # the name of a loader in sklearn.datasets


def load_recipe(path: Path, options: DataOptions) -> Data:
    """Prepare a recipe's rows. Options that the user gave take the place of the recipe's."""
    recipe = cattrs.structure(yaml.safe_load(path.read_bytes()), Recipe)
    seed = recipe.seed if options.seed is None else options.seed
    table, test_table = _tables(recipe, path.stem, seed)
    if options.test_file:
        test_table = read_table(Path(options.test_file), options)
    elif options.test_size is not None:
        test_table = None
    elif test_table is None:
        options = replace(options, test_size=recipe.test_size)
    options = replace(options, labels=options.labels or (recipe.label,), seed=seed)
    data = prepare(table, options, test_table)
    # The paper's shapes suit only the paper's columns.
    same = len(data.dataset.schema.features) == len(table.names) - 1
    return replace(data, models=recipe.models if same and options.labels == (recipe.label,) else {})


def fetch(download: Download) -> Path:
    """Return a checked copy of the file: the one in KAN2HLS_DATA, or else from the cache."""
    import pooch

    folder = os.environ.get("KAN2HLS_DATA")
    if folder and (path := Path(folder, download.file)).exists():
        if pooch.file_hash(str(path)) != download.sha256:
            raise InputError(
                f"{path} is not the expected file: its checksum differs. "
                f"Replace it with {download.address}"
            )
        return path
    cache = pooch.os_cache("kan2hls")
    if not (cache / download.file).exists():
        log.info("Downloading %s", download.address)
    pooch.get_logger().setLevel("WARNING")
    downloader = pooch.HTTPDownloader(timeout=DOWNLOAD_TIMEOUT_S)
    try:
        return Path(
            pooch.retrieve(
                download.address, download.sha256, download.file, cache, None, downloader
            )
        )
    except (OSError, ValueError) as error:
        cause = type(error).__name__ if isinstance(error, OSError) else "its checksum differs"
        raise RunError(
            f"Could not download {download.file} ({cause}). Fetch it from {download.address} and "
            f"put it in {folder or cache}, or in a folder that KAN2HLS_DATA names."
        ) from error


def _tables(recipe: Recipe, name: str, seed: int) -> tuple[Table, Table | None]:
    """Return the recipe's rows, and its separate test rows if it has any."""
    from sklearn import datasets

    if recipe.download:
        options = DataOptions(header=True, sheet=recipe.sheet)
        return read_table(fetch(recipe.download), options), None

    def table(values: np.ndarray, names: list[str], targets: np.ndarray) -> Table:
        frame = pd.DataFrame(values, columns=names)
        return as_table(frame.assign(**{recipe.label: targets}), name)

    if moons := recipe.moons:
        random = np.random.RandomState(seed)
        train, test = (
            datasets.make_moons(rows, noise=moons.noise, random_state=random)
            for rows in (moons.rows, moons.test_rows)
        )
        return table(train[0], ["x", "y"], train[1]), table(test[0], ["x", "y"], test[1])
    bunch = getattr(datasets, str(recipe.scikit_learn))()
    return table(bunch.data, bunch.feature_names, bunch.target_names[bunch.target]), None
