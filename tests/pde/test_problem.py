import re

import numpy as np
import pytest

from kan2hls.errors import InputError
from kan2hls.files import bundled
from kan2hls.pde.problem import load
from kan2hls.pde.residuals import Axis
from tests.support.problems import HEAT, from_text

EXACT = HEAT.splitlines()[-1]


def test_a_file_gives_axes_fields_and_constraints(tmp_path):
    problem = from_text(tmp_path, HEAT.replace("x: [0, 1]", "x: [-1e0, 2 * pi]"))
    assert problem.axes == (Axis("x", -1, 2 * np.pi), Axis("t", 0, 1))
    assert (problem.name, problem.fields, problem.orders) == ("case", ("u",), [2, 1])
    assert [list(c.at) for c in problem.constraints] == [[], [1], [0], [0]]
    assert problem.time_axis == 1


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_reads_the_same(tmp_path, encoding):
    path = tmp_path / "case.yaml"
    path.write_text(HEAT.replace("nu", "\N{GREEK SMALL LETTER NU}"), encoding, newline="\r\n")
    expected = from_text(tmp_path / "..", HEAT).reference.fields[0]
    np.testing.assert_array_equal(load(path).reference.fields[0], expected)


def test_only_a_pressure_floats(tmp_path):
    assert load(bundled("datasets") / "cavity.yaml").floating == {2: (0, 1)}
    assert from_text(tmp_path, HEAT).floating == {}


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("nu * u_xx", "mu * u_xx", "line 5: unknown name 'mu'."),
        ("[u]", "[u, v]", "line 5: no equation holds the field v."),
        ("{x: 1}", "{x: 2}", "line 9: x = 2 is outside the domain, where x runs from 0 to 1."),
        ("{x: 1}", "{z: 1}", "line 9: unknown key 'z' in `at`. Choose from x, t."),
        ("{x: 1}", "{x: t}", "line 9: `x` takes a constant"),
        ("{x: 1}", "{x: [0, 1]}", "line 9: `x` takes a single value here"),
        ("{at: {x: 1}, ", "{", "line 9: the key `at` is missing."),
        ("conditions", "condition", "line 6: unknown key 'condition' in `case.yaml`. Did you mean"),
        ("fields: [u]\n", "", "line 1: the key `fields` is missing."),
        ("[u]", "[]", "line 2: a problem has 1 to 16 fields, not 0."),
        ("[u]", "[u, <b>]", "line 2: '<b>' is no name."),
        ("{nu: 0.1}", "{nu: 0.1, nu: 1}", "line 3: 'nu' is given twice."),
        ("{nu: 0.1}", "{nu: 0.1, x: 1}", "line 3: x is already an axis or a field."),
        ("{nu: 0.1}", "{nu: 0,1}", "line 3: a comma ends a value here."),
        ("t: [0, 1]", "t: [1, 0]", "line 1: the axis t takes [low, high], with low below high."),
        ("t: [0, 1]", "t: 0, a: 0, b: 0, c: 0", "line 1: a problem has 1 to 4 axes, not 5."),
        ("u = sin(pi * x)}", "u = max(x, 0)}", "line 7: a comma inside {...} ends the value."),
        ("u = sin(pi * x)}", "x = 1}", "line 7: this holds none of the fields (u)."),
        (EXACT, "exact: {v: 1}", "line 10: unknown key 'v' in `exact`."),
        (EXACT, "exact: {u: u}", "line 10: `u` may depend on axes and parameters, but on no"),
        (EXACT, "periodic: [y]", "line 10: 'y' is no axis."),
        (EXACT, "solver: {tolerance: 1}", "line 10: `tolerance` lies between 1e-10 and 0.01."),
        (EXACT, "reference: absent.npz", "line 10: cannot use"),
        (EXACT, "lines: {source: A, x: [0, 1], u: [0, 1]}", "line 10: a line lists one axis"),
        ("[u]", "[u", "is not valid YAML"),
        ("[u]", "!!python/object/apply:print [u, u]", "line 2: u is already"),
        pytest.param("[u]", "[" * 5000, "is nested too deeply", id="deep"),
        pytest.param("[u]", "[u]" + " " * 70_000, "is over 64 kB", id="large"),
        pytest.param(HEAT, "", "is empty", id="empty"),
    ],
)
def test_a_mistake_is_named_with_its_line(tmp_path, old, new, message):
    with pytest.raises(InputError, match=re.escape(message)):
        from_text(tmp_path, HEAT.replace(old, new))


def test_parameters_cannot_grow_without_bound(tmp_path):
    doubling = ", ".join(f"a{n + 1}: a{n} * a{n}" for n in range(50))
    with pytest.raises(InputError, match="passes the limit of 4000 symbols"):
        from_text(tmp_path, HEAT.replace("nu: 0.1", f"nu: 0.1, a0: x, {doubling}"))


@pytest.mark.parametrize(
    ("arrays", "cause"),
    [
        ({"u": np.zeros((3, 2))}, r"shape is not \(2, 3\)"),
        ({"u": np.zeros((2, 3)), "x": [0, 2]}, "x does not increase within the domain"),
        ({"u": np.full((2, 3), None)}, "Object arrays cannot be loaded"),
    ],
)
def test_a_reference_file_is_checked_before_any_solve(tmp_path, arrays, cause):
    np.savez(tmp_path / "known.npz", **{"x": [0, 1], "t": [0, 0.5, 1], **arrays})
    with pytest.raises(InputError, match=cause):
        from_text(tmp_path, HEAT.replace(EXACT, "reference: known.npz"))
