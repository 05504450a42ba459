import numpy as np
import pytest
import torch
from kan import KAN
from kan.utils import SYMBOLIC_LIB

from kan2hls.errors import InputError
from kan2hls.importers import ImportOptions, load
from tests.support.checkpoints import assert_matches, points

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    """Pruning makes pykan write into ./model, whatever auto_save says."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "model").mkdir()


def make(width, **settings):
    return KAN(width, auto_save=False, noise_scale=2.0, **settings)


def disturb(model):
    """Give every scale, bias and mask a value of its own."""
    for name, tensor in model.named_parameters():
        if "node" in name or (name.startswith("act_fun") and name.endswith(("mask", "scale_sp"))):
            tensor.data += 0.3 * torch.randn_like(tensor)
    return model


def fix(model, edge, function, affine):
    layer, source, target = edge
    model.fix_symbolic(*edge, function, fit_params_bool=False, verbose=False, log_history=False)
    model.symbolic_fun[layer].affine.data[target, source] = torch.tensor(affine)


def check(model, x):
    """The live model and its checkpoint both give pykan's own outputs."""
    model.saveckpt("saved")
    for source in (model, "saved"):
        assert_matches(load(source).network(x), model, x)


@pytest.mark.parametrize("base", ["silu", "identity", "zero"])
def test_uneven_knots_masks_and_scales(base):
    model = make([3, 4, 2], grid=[5, 3], k=[3, 2], base_fun=base)
    model.update_grid_from_samples(torch.randn(200, 3) ** 3 / 4)
    model.remove_edge(0, 1, 2, log_history=False)
    check(disturb(model), points(3))


@pytest.mark.parametrize("arity", [2, 3, [[], [2, 4], [3]]])
def test_product_nodes(arity):
    model = make([2, [2, 2], [1, 1]], mult_arity=arity)
    assert load(model).network.shape == (2, 4, 2)
    check(model, points(2, 2))
    check(disturb(model), points(2, 2))


@pytest.mark.parametrize("function", SYMBOLIC_LIB)
def test_every_symbolic_function(function):
    model = disturb(make([2, 3]))
    # The argument changes sign wherever the function allows it.
    signed = function in ("sgn", "abs", "tan") or function.startswith("arc")
    fix(model, (0, 1, 2), function, [0.1, 0.05 if signed else 0.9, -1.5, 0.2])
    check(model, points(2))


def test_both_branches_of_an_edge_and_a_disabled_symbolic_branch():
    model = disturb(make([2, [1, 1], 1]))
    fix(model, (0, 0, 1), "sin", [2.0, 0.5, 1.5, 0.2])
    fix(model, (1, 1, 0), "x^3", [0.4, -0.5, 0.7, 0.1])
    model.act_fun[0].mask.data[0, 1] = 0.5
    model.symbolic_fun[0].mask.data[1, 0] = 0.25
    check(model, points(2))
    model.symbolic_enabled = False
    check(model, points(2))


@pytest.mark.parametrize("base", [torch.nn.Tanh(), torch.nn.LeakyReLU(0.3), torch.sin])
def test_python_objects_in_the_config_are_read_as_data(base):
    check(make([np.int64(2), 2, 1], grid=np.int64(4), base_fun=base), points(2))


def test_a_constant_input_has_no_spline():
    model = make([2, 1])
    model.act_fun[0].grid.data[0] = 0.5
    check(model, points(2))


def test_repeated_knots_are_refused():
    model = make([2, 1])
    model.act_fun[0].grid.data[0, 4] = model.act_fun[0].grid.data[0, 3]
    with pytest.raises(InputError, match="repeated knots"):
        load(model)


def test_pruned_nodes_and_a_grown_model():
    model = make([2, 4, 1], mult_arity=[[], [], []])
    model(torch.as_tensor(points(2)))
    model = model.prune_node(active_neurons_id=[[0, 2]], log_history=False)
    check(model, points(2))
    model.expand_depth()
    assert_matches(load(model).network(points(2)), model, points(2))


@pytest.mark.parametrize("base", ["silu", "zero"])
def test_pruned_inputs(base):
    model = make([4, 2, 1], base_fun=base).prune_input(active_inputs=[3, 1], log_history=False)
    model.saveckpt("saved")
    assert load(model).options.input_id == (3, 1)
    assert_matches(load("saved").network(points(4)[:, [3, 1]]), model, points(4))


def test_float64_is_kept():
    model = make([2, 1]).double()
    model.node_bias[0].data += 1e-12
    model.saveckpt("saved")
    assert load("saved").network.layers[0].bias[0] == 1e-12


@pytest.mark.parametrize("name", ["0.1", "0.1_state", "0.1_config.yml", "0.1_cache_data"])
def test_any_of_the_files_names_the_checkpoint(name):
    make([2, [1, 1], 1]).saveckpt("model/0.1")
    assert load(f"model/{name}").network.shape == (2, 2, 1)


def test_a_bare_state_dict_needs_no_config_unless_it_leaves_something_out():
    model = make([2, 2, 1], base_fun="identity")
    assert "SiLU is assumed" in load(model.state_dict()).notes[0]
    imported = load(model.state_dict(), ImportOptions(activation="identity"))
    assert_matches(imported.network(points(2)), model, points(2))
    fix(model, (0, 1, 0), "sin", [1.0, 0.0, 1.0, 0.0])
    with pytest.raises(InputError, match=r"edge \(0, 1, 0\) is not saved with the weights"):
        load(model.state_dict())
    with pytest.raises(InputError, match="the product nodes of layer 0 are not described"):
        load(make([2, [1, 1], 1]).state_dict())


def test_custom_functions_are_refused():
    model = make([2, 1])
    fix(model, (0, 0, 0), torch.sinh, [1.0, 0.0, 1.0, 0.0])
    with pytest.raises(InputError, match="has the custom function 'anonymous'"):
        load(model)
    with pytest.raises(InputError, match=r"the activation .*<lambda> is not supported"):
        load(make([2, 1], base_fun=lambda x: x * x))


def test_the_old_layout_is_named():
    old = {"biases.0.weight": torch.zeros(1, 1), "act_fun.0.coef": torch.zeros(2, 8)}
    with pytest.raises(InputError, match=r"the layout of pykan before 0\.2"):
        load(old)


def test_nothing_in_the_config_runs(tmp_path):
    make([2, 1]).saveckpt("saved")
    config = tmp_path / "saved_config.yml"
    call = "base_fun_name: !!python/object/apply:os.mkdir [ran]"
    config.write_text(config.read_text().replace("base_fun_name: silu", call))
    with pytest.raises(InputError, match=r"the activation os\.mkdir is not supported"):
        load("saved")
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("text", ["", "width: [1, 2]", "{", "[" * 5000], ids=len)
def test_a_damaged_config_is_named(tmp_path, text):
    make([2, 1]).saveckpt("saved")
    (tmp_path / "saved_config.yml").write_text(text)
    with pytest.raises(InputError, match=r"Cannot import saved: saved_config\.yml is damaged"):
        load("saved")
