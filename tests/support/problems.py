"""Problem files for tests."""

import yaml

from kan2hls.pde.problem import load

UNIT = [0, 1]

HEAT = """\
axes: {x: [0, 1], t: [0, 1]}
fields: [u]
parameters: {nu: 0.1}
equations:
  - u_t = nu * u_xx
conditions:
  - {at: {t: 0}, equation: u = sin(pi * x)}
  - {at: {x: 0}, equation: u = 0}
  - {at: {x: 1}, equation: u = 0}
exact: {u: exp(-nu * pi**2 * t) * sin(pi * x)}
"""


def from_text(folder, text):
    path = folder / "case.yaml"
    path.write_text(text, encoding="utf-8")
    return load(path)


def from_keys(folder, **keys):
    return from_text(folder, yaml.safe_dump({"fields": ["u"], **keys}, sort_keys=False))


def at(equation, **sides):
    """Return one condition for each given position of each axis."""
    return [
        {"at": {axis: position}, "equation": equation}
        for axis, positions in sides.items()
        for position in positions
    ]
