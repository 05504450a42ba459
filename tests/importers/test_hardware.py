import numpy as np
import torch
from kan import KAN
from kan.utils import SYMBOLIC_LIB
from torch import nn

from kan2hls.importers import load
from kan2hls.model.schema import Column
from kan2hls.tools.simulate import simulate
from tests.support.projects import as_model, export


def prove(folder, source):
    network = load(source).network
    columns = tuple(Column(f"x{index}") for index in range(network.inputs))
    outputs = tuple(f"y{index}" for index in range(network.shape[-1]))
    model = as_model(network, columns=columns, outputs=outputs)
    assert np.isfinite(network(model.vectors)).all()
    export(folder, model, "float")
    assert simulate(folder).vectors >= len(model.vectors)


def test_every_function_of_pykan_agrees_in_cpp(tmp_path):
    model = KAN([1, len(SYMBOLIC_LIB)], auto_save=False)
    edges = model.symbolic_fun[0]
    edges.mask.data[:] = 1
    for target, name in enumerate(SYMBOLIC_LIB):
        signed = name in ("sgn", "abs", "tan") or name.startswith("arc")
        edges.fix_symbolic(0, target, name)
        edges.affine.data[target, 0] = torch.tensor([0.1, 0.01 if signed else 0.9, 1.5, 0.2])
    prove(tmp_path, model)


def test_every_activation_of_torch_agrees_in_cpp(tmp_path):
    torch.manual_seed(0)
    activations = (nn.Sigmoid(), nn.GELU(), nn.ELU(), nn.Softplus(), nn.LeakyReLU(), nn.Tanh())
    prove(tmp_path, nn.Sequential(*(step for f in activations for step in (nn.Linear(3, 3), f))))
