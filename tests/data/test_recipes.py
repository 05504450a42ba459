import hashlib
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import numpy as np
import pooch
import pytest
from sklearn.datasets import load_wine
from sklearn.model_selection import train_test_split

from kan2hls.data.loading import load
from kan2hls.data.options import DataOptions
from kan2hls.data.recipes import Download, fetch
from kan2hls.errors import InputError, RunError

CONTENT = b"x,y\n1,2\n"


@pytest.mark.parametrize(("seed", "state"), [(None, 40), (3, 3)])
def test_wine_is_split_as_in_the_papers(seed, state):
    values, targets = load_wine(return_X_y=True)
    _, test = train_test_split(values, test_size=0.3, random_state=state, stratify=targets)
    data = load("wine", DataOptions(seed=seed))
    np.testing.assert_array_equal(data.test.values, test)
    assert data.models["kan"] == {"shape": [13, 4, 3], "grid": 3, "order": 4}


def test_moons_is_scored_on_fresh_points():
    data = load("moons")
    assert len(data.dataset.train) + len(data.dataset.validation) == 7000
    assert len(data.test) == 100_000
    assert not np.isin(data.test.values[:, 0], data.dataset.train.values[:, 0]).any()


@pytest.mark.parametrize(
    ("name", "file", "test_rows"),
    [("dry-bean", "Dry_Bean_Dataset.xlsx", 2723), ("mushroom", "mushroom_cleaned.csv", 10807)],
)
def test_the_downloaded_data_sets_match_their_recipes(name, file, test_rows, outside_data):
    outside_data(file)
    data = load(name)
    assert len(data.test) == test_rows
    assert data.models["mlp"]["shape"][0] == len(data.dataset.schema.features)


def test_the_shapes_of_a_recipe_do_not_outlive_its_columns():
    assert load("wine", DataOptions(ignore=("ash",))).models == {}


@pytest.fixture
def download(tmp_path, monkeypatch):
    """Serve served/t.csv on the loopback address, with data/ and cache/ empty."""
    for folder in ("served", "data"):
        (tmp_path / folder).mkdir()
    (tmp_path / "served/t.csv").write_bytes(CONTENT)
    monkeypatch.setenv("KAN2HLS_DATA", str(tmp_path / "data"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(pooch, "os_cache", lambda _: tmp_path / "cache")
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path / "served")
    with HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        address = f"http://127.0.0.1:{server.server_port}/t.csv"
        yield Download("t.csv", address, hashlib.sha256(CONTENT).hexdigest())
        server.shutdown()


def test_a_download_is_cached_and_a_damaged_copy_is_fetched_again(download, tmp_path):
    fetch(download).write_bytes(b"damaged")
    assert fetch(download).read_bytes() == CONTENT
    (tmp_path / "served/t.csv").unlink()
    assert fetch(download) == tmp_path / "cache/t.csv"


def test_a_failed_download_says_which_file_to_put_where(download, tmp_path):
    (tmp_path / "served/t.csv").write_bytes(b"another file")
    with pytest.raises(RunError, match=r"Could not download t\.csv \(its checksum differs\)"):
        fetch(download)
    assert not list((tmp_path / "cache").iterdir())
    (tmp_path / "served/t.csv").unlink()
    with pytest.raises(RunError) as error:
        fetch(download)
    assert f"Fetch it from {download.address} and put it in {tmp_path / 'data'}" in str(error.value)


def test_a_local_copy_is_checked_and_used_in_place_of_a_download(download, tmp_path):
    (tmp_path / "data/t.csv").write_bytes(CONTENT)
    assert fetch(download) == tmp_path / "data/t.csv"
    (tmp_path / "data/t.csv").write_bytes(b"edited")
    with pytest.raises(InputError, match="is not the expected file: its checksum differs"):
        fetch(download)
