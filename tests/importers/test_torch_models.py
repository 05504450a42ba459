import os

import pytest
import torch
from kan.spline import B_batch
from torch import nn

from kan2hls.errors import InputError
from kan2hls.importers import ImportOptions, load, tensors
from tests.support.checkpoints import assert_matches, points


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


class KanLayer(nn.Module):
    """The tensors and the function of efficient-kan's KANLinear, on pykan's basis."""

    def __init__(self, inputs, outputs, activation=nn.SiLU, scaled=True):
        super().__init__()
        self.register_buffer("grid", (torch.rand(inputs, 12) + 0.1).cumsum(1) * 0.6 - 2.2)
        self.base_weight = nn.Parameter(torch.randn(outputs, inputs) / 2)
        self.spline_weight = nn.Parameter(torch.randn(outputs, inputs, 8) / 4)
        self.spline_scaler = nn.Parameter(torch.randn(outputs, inputs)) if scaled else None
        self.base_activation = activation()

    def forward(self, x):
        scaler = 1 if self.spline_scaler is None else self.spline_scaler[..., None]
        basis = B_batch(x, self.grid, k=3)
        splines = torch.einsum("nib,oib->no", basis, self.spline_weight * scaler)
        return self.base_activation(x) @ self.base_weight.T + splines


def saved(folder, content):
    torch.save(content, folder / "model.pt")
    return folder / "model.pt"


@pytest.mark.parametrize("scaled", [True, False])
def test_efficient_kan(tmp_path, scaled):
    model = nn.Sequential(KanLayer(3, 4, scaled=scaled), KanLayer(4, 2, scaled=scaled))
    imported = load(saved(tmp_path, model.state_dict(prefix="layers.")))
    assert imported.kind == "kan"
    assert "SiLU is assumed" in imported.notes[0]
    assert_matches(imported.network(points(3)), model, points(3))


def test_a_lone_layer_with_another_base():
    model = KanLayer(2, 3, nn.Tanh)
    for imported in (load(model), load(model.state_dict(), ImportOptions(activation="tanh"))):
        assert not imported.notes
        assert_matches(imported.network(points(2)), model, points(2))


def test_layers_are_taken_in_numeric_order():
    model = nn.Sequential(*(KanLayer(width, width + 1) for width in range(1, 13)))
    assert load(dict(sorted(model.state_dict().items()))).network.shape == tuple(range(1, 14))


def test_other_modules_around_a_kan_are_refused():
    with pytest.raises(InputError, match=r"its part 1 \(Tanh\) is no KANLinear"):
        load(nn.Sequential(KanLayer(2, 2), nn.Tanh()))
    with pytest.raises(InputError, match=r"1\.weight is no part of an efficient-kan model"):
        load(nn.Sequential(KanLayer(2, 2), nn.LayerNorm(2)).state_dict())


@pytest.mark.parametrize(
    "activation",
    [nn.ReLU, nn.SiLU, nn.Tanh, nn.Sigmoid, nn.GELU, nn.ELU, nn.Softplus, nn.LeakyReLU],
)
def test_an_mlp_with_each_activation(tmp_path, activation):
    shared = activation()
    model = nn.Sequential(nn.Linear(3, 8), shared, nn.Linear(8, 5), shared, nn.Linear(5, 2, False))
    path = saved(tmp_path, {"epoch": 3, "model_state_dict": model.state_dict(prefix="net.")})
    for imported in (load(model), load(path, ImportOptions(activation=activation.__name__))):
        assert (imported.kind, imported.network.shape) == ("mlp", (3, 8, 5, 2))
        assert_matches(imported.network(points(3)), model, points(3))


def test_batch_norm_and_dropout_fold_away():
    model = nn.Sequential(
        *(nn.BatchNorm1d(3), nn.Linear(3, 6), nn.BatchNorm1d(6), nn.ReLU(), nn.Dropout()),
        *(nn.Linear(6, 4), nn.ReLU(), nn.BatchNorm1d(4, affine=False), nn.Linear(4, 2)),
    )
    model(torch.randn(50, 3) * 3 + 1)
    for imported in (load(model), load(model.state_dict())):
        assert imported.network.shape == (3, 6, 4, 2)
        assert_matches(imported.network(points(3)), model.eval(), points(3))


def test_nested_containers_and_a_final_activation():
    inner = nn.Sequential(nn.Linear(2, 4), nn.LeakyReLU(0.2))
    model = nn.Sequential(nn.Flatten(), inner, nn.Linear(4, 1), nn.Tanh())
    assert_matches(load(model).network(points(2)), model, points(2))


def broken_weights():
    return nn.Sequential(nn.Linear(2, 2)).state_dict() | {"0.bias": torch.tensor([0, torch.nan])}


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (nn.Sequential(nn.Conv1d(1, 1, 3)), "this Sequential: a Conv1d is not supported"),
        (nn.Sequential(nn.Conv1d(1, 1, 3)).state_dict(), r"0.weight has the shape \(1, 1, 3\)"),
        (nn.Sequential(nn.Linear(2, 2), nn.Mish()), "the activation Mish is not supported"),
        (nn.Sequential(nn.Linear(2, 2), nn.GELU("tanh")), "only with approximate='none'"),
        (nn.Sequential(nn.Linear(2, 3), nn.Linear(2, 1)), "3 outputs feeds one of 2 inputs"),
        (nn.ModuleList([nn.Linear(2, 2), nn.Linear(2, 1)]).state_dict(), "no gap for an activ"),
        (nn.Sequential(nn.ReLU()), "it has no Linear layer"),
        ({"encoder.weight": torch.ones(2, 2)}, "with the keys 'encoder.weight', is unknown"),
        ({"epoch": 3}, "'epoch' is not a plain tensor"),
        (broken_weights(), "0.bias holds NaN or infinity"),
        ({"0.weight": torch.zeros(1).expand(10**5, 10**5)}, "over 20,000,000 values"),
        ("absent", "Cannot import absent: there is no such state dict"),
        (".", "it is a folder"),
        (3, "it is not a path, a state dict or a torch module"),
    ],
)
def test_what_cannot_be_imported_is_named(source, message):
    with pytest.raises(InputError, match=message):
        load(source)


def test_a_pickled_object_is_never_loaded(tmp_path):
    class Trap:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    for content in ({"0.weight": Trap()}, nn.Sequential(nn.Linear(2, 2))):
        with pytest.raises(InputError, match=r"model\.pt: it holds a Python object"):
            load(saved(tmp_path, content))
    assert not (tmp_path / "ran").exists()


def test_a_damaged_or_huge_file_is_refused(tmp_path, monkeypatch):
    path = saved(tmp_path, nn.Linear(2, 2).state_dict())
    for content in (path.read_bytes()[:200], b"", b"a,b\n1,2\n"):
        path.write_bytes(content)
        with pytest.raises(InputError, match=r"model\.pt: it is damaged, or not a state dict"):
            load(path)
    monkeypatch.setattr(tensors, "MAX_BYTES", 1)
    with pytest.raises(InputError, match="the limit for a checkpoint"):
        load(path)
