import numpy as np
import pytest
import torch

from kan2hls.model import splines
from kan2hls.model.functions import FUNCTIONS
from kan2hls.model.network import Layer
from kan2hls.model.terms import COMPILED_ROWS
from kan2hls.train.layer import Basis, SplineLayer


def uneven_layer(order):
    random = np.random.default_rng(order)
    knots = np.sort(random.uniform(-2, 2, (3, 2 * order + 5)))
    layer = SplineLayer(Basis(knots, order, dtype=torch.float64), 2)
    layer.weight.data = torch.tensor(random.normal(size=layer.weight.shape))
    layer.bias.data = torch.tensor(random.normal(size=(2, 1)))
    return layer, knots, random.uniform(-3, 3, (3, 50))


@pytest.mark.parametrize("derivative", range(4))
def test_basis_and_its_derivatives_match_the_model(derivative):
    layer, knots, x = uneven_layer(3)
    functions = layer.basis(torch.tensor(x), derivative).numpy()
    for own, row, values in zip(functions, knots, x, strict=True):
        assert own[:, :-1] == pytest.approx(splines.basis(row, 3, values, derivative))
    if derivative:
        above, below = (layer.basis(torch.tensor(x + h), derivative - 1) for h in (1e-6, -1e-6))
        silu = ((above - below) / 2e-6)[..., -1].numpy()
    else:
        silu = FUNCTIONS["silu"](x)
    assert functions[..., -1] == pytest.approx(silu, abs=1e-8)


@pytest.mark.parametrize("order", [1, 3])
def test_compiled_layer_has_the_values_and_gradients_of_plain_torch(order):
    layer, _, x = uneven_layer(order)
    x = torch.tensor(x, requires_grad=True)
    fused, plain = layer(x), layer.mix(layer.basis(x)) + layer.bias
    torch.testing.assert_close(fused, plain)
    leaves = (x, layer.weight, layer.bias)
    gradients = (torch.autograd.grad(y.sin().sum(), leaves) for y in (fused, plain))
    torch.testing.assert_close(*gradients)


@pytest.mark.parametrize("rows", [50, COMPILED_ROWS])
def test_terms_compute_what_the_layer_does_also_on_and_beyond_the_knots(rows):
    layer, knots, x = uneven_layer(3)
    x = np.tile(np.hstack([knots, x]), rows)[:, :rows]
    terms = layer.basis.terms(layer.weight.detach().numpy(), np.arange(3))
    model = Layer(terms, layer.bias.detach().numpy()[:, 0])
    expected = layer.mix(layer.basis(torch.tensor(x))) + layer.bias
    assert model(x) == pytest.approx(expected.detach().numpy())
