"""Compare an imported Network with the torch model that it came from."""

import numpy as np
import torch


def points(columns, reach=4.0):
    """Return seeded float32 inputs, most of them beyond the default grid of -1 to 1."""
    return np.random.default_rng(0).uniform(-reach, reach, (300, columns)).astype(np.float32)


def assert_matches(outputs, model, x):
    """Require agreement to 1e-5 of each output's range."""
    with torch.no_grad():
        wanted = model(torch.as_tensor(x)).numpy()
    assert np.ptp(wanted, axis=0).all()
    assert (abs(outputs - wanted) <= 1e-5 * np.ptp(wanted, axis=0)).all()
