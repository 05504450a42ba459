import pytest

from kan2hls.errors import InputError, RunError
from kan2hls.tools import simulate as module
from kan2hls.tools.simulate import simulate
from tests.support.example import write_example
from tests.support.projects import as_model, edit, export, mlp


@pytest.fixture
def project(tmp_path):
    write_example(tmp_path)
    return tmp_path


def test_a_proof_counts_its_vectors_and_leaves_the_project_alone(project, monkeypatch):
    before = set(project.rglob("*"))
    monkeypatch.chdir(project.parent)
    relative = project.relative_to(project.parent)
    assert simulate(relative).vectors == simulate(relative, rtl=True).vectors == 128
    assert set(project.rglob("*")) == before


def test_too_few_vectors_fail(project):
    vectors = project / "tb/vectors.txt"
    vectors.write_text("".join(vectors.read_text().splitlines(keepends=True)[:50]))
    with pytest.raises(RunError, match="line 51: the count of numbers is 0, expected 3"):
        simulate(project)


def test_a_bench_that_says_nothing_fails(project):
    (project / "tb/testbench.cpp").write_text("int main() {}")
    with pytest.raises(RunError, match="The test bench ended with status 0"):
        simulate(project)


def test_a_bench_that_hangs_is_ended(project, monkeypatch):
    monkeypatch.setattr(module, "TIME_LIMIT_SECONDS", 1)
    (project / "tb/testbench.cpp").write_text("#include <unistd.h>\nint main() { pause(); }")
    with pytest.raises(RunError, match="was not done after 1 s"):
        simulate(project)


@pytest.mark.parametrize(("path", "rtl"), [("hls/pump_kan.cpp", False), ("rtl/pump_kan.v", True)])
def test_a_syntax_error_is_shown(project, path, rtl):
    edit(project / path, ";\n", "; )\n")
    with pytest.raises(RunError, match=r"(?s)does not compile:.*pump_kan\.\w+:\d+"):
        simulate(project, rtl)


def test_double_arithmetic_does_not_compile(tmp_path):
    export(tmp_path, as_model(mlp((2, 1))), "float")
    edit(tmp_path / "hls/demo_kan.cpp", "* input_gain[node]", "* input_gain[node] * 0.1")
    with pytest.raises(RunError, match="double-promotion"):
        simulate(tmp_path)


def test_what_is_lacking_is_named(tmp_path, monkeypatch):
    with pytest.raises(InputError, match=r"has no readable manifest.json. Run `kan2hls export`"):
        simulate(tmp_path)
    export(tmp_path, as_model(mlp((2, 1))), "float")
    with pytest.raises(InputError, match="has no Verilog"):
        simulate(tmp_path, rtl=True)
    monkeypatch.setenv("PATH", "")
    with pytest.raises(InputError, match=r"Simulation needs g\+\+, which is not on PATH"):
        simulate(tmp_path)
