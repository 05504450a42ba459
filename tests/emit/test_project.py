import re
import subprocess

import pytest

from kan2hls.emit.options import INTERFACES, ExportOptions
from kan2hls.emit.project import project_files
from kan2hls.errors import InputError
from kan2hls.tools.simulate import simulate
from tests.support.example import FOLDER, write_example
from tests.support.float_networks import random_network
from tests.support.projects import as_model, compile_and_run, export, sensor_model, vendor_headers

# The forms of each pragma in AMD's Vitis HLS user guide, UG1399.
PRAGMAS = [
    r"PIPELINE II=[1-9]\d*( style=(stp|flp|frp))?",
    r"UNROLL( factor=\d+)?",
    r"INLINE( off)?",
    r"ARRAY_PARTITION variable=(?P<name>\w+) type=complete dim=[1-9]",
    r"BIND_STORAGE variable=(?P<name>\w+) type=ram_(1p|2p|s2p|t2p|1wnr) impl=(bram|lutram|auto)",
    r"ALLOCATION operation instances=(fadd|fmul|fcmp|fdiv|fsqrt|fexp|flog) limit=[1-9]\d*",
    r"INTERFACE mode=axis port=(?P<name>\w+)",
    r"INTERFACE mode=s_axilite port=(return|(?P<name>\w+)) bundle=\w+",
    r"INTERFACE mode=ap_ctrl_none port=return",
]
HOSTILE_COLUMNS = ("a */ b /* \\", "synthesis translate_off", 'é "$x [y]" ??/', "int")
HOSTILE_CLASSES = ("module\nendmodule", "<script>`define {", "=1+1 ../%s\\")


def check_pragmas(source):
    """Check each pragma's syntax, that it is in a function, and that its variable is declared."""
    for pragma in re.finditer(r"^ *#pragma (.*)$", source, re.MULTILINE):
        matches = [re.fullmatch(f"HLS {form}", pragma[1]) for form in PRAGMAS]
        assert any(matches), pragma[1]
        before = re.sub(r"//.*|#.*", "", source[: pragma.start()])
        assert before.count("{") > before.count("}")
        if name := next(filter(None, matches)).groupdict().get("name"):
            declaration = re.findall(rf"(?:float|int|>) &?{name}\b((?:\[\d+\])*)", before)
            dimension = re.search(r"dim=(\d)", pragma[1])
            assert declaration, name
            assert not dimension or int(dimension[1]) <= declaration[-1].count("[")


def design_source(files):
    paths = sorted((path for path in files if path.startswith("hls/")), key=lambda p: "cpp" in p)
    return "".join(files[path] for path in paths)


@pytest.mark.parametrize("interface", INTERFACES)
@pytest.mark.parametrize("form", ["float", "fixed"])
def test_every_interface_has_documented_pragmas_and_passes(tmp_path, form, interface):
    options = {"interface": interface, "scores": True, "input_formats": ("s16",)}
    source = design_source(
        project_files("demo-kan", sensor_model(), form, ExportOptions(**options))
    )
    check_pragmas(source)
    assert ("s_axilite port=return" in source) == (interface == "axi-lite")
    assert source.count("mode=axis") == 2 * (interface == "axi-stream")
    manifest = export(tmp_path, sensor_model(), form, **options)
    assert f"void {manifest['hls']['top']}(" in source
    assert simulate(tmp_path).vectors > 250


@pytest.mark.parametrize("seed", range(8))
def test_random_float_designs_have_documented_pragmas(seed):
    files = project_files("demo", as_model(random_network(seed, 5)), "float", ExportOptions())
    check_pragmas(design_source(files))


@pytest.mark.parametrize("form", ["float", "fixed"])
def test_the_vendors_stream_and_integer_types_agree(tmp_path, form):
    export(tmp_path, sensor_model(), form, interface="axi-stream", input_formats=("s32",))
    sources = ["-Ihls", "-Ihost", "hls/demo_kan.cpp", "tb/testbench.cpp"]
    assert "PASS: " in compile_and_run(tmp_path, [*vendor_headers(), *sources])


@pytest.mark.parametrize("form", ["float", "fixed"])
def test_hostile_names_stay_text(tmp_path, form):
    model, name = sensor_model(HOSTILE_COLUMNS, HOSTILE_CLASSES), "../while */ $x\n[y] \\"
    folder = tmp_path / 'a "b" $c;'
    options = {"interface": "axi-stream", "scores": True, "input_formats": ("s16",)}
    manifest = export(folder, model, form, name, **options)
    assert (manifest["name"], manifest["top"]) == (name, "while_x_y_top")
    assert manifest["classes"] == list(HOSTILE_CLASSES)
    assert [entry["column"] for entry in manifest["inputs"]][:3] == list(HOSTILE_COLUMNS[:3])
    assert simulate(folder).vectors
    assert form == "float" or simulate(folder, rtl=True).vectors


@pytest.mark.parametrize("form", ["float", "fixed"])
def test_a_project_builds_alone_also_when_optimised(tmp_path, form):
    export(tmp_path, sensor_model(), form)
    make = subprocess.run(["make", "CXX=g++ -O2"], cwd=tmp_path, capture_output=True, text=True)
    assert make.returncode == 0, make.stderr
    assert "PASS: " in make.stdout


def test_the_example_is_current(tmp_path):
    write_example(tmp_path)
    for path in filter(lambda path: path.is_file(), tmp_path.rglob("*")):
        kept = FOLDER / path.relative_to(tmp_path)
        assert kept.read_text() == path.read_text(), "run python -m tests.support.example"
    assert simulate(FOLDER).summary == "128 vectors, bit-exact"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"target": "pynq"}, "There is no target 'pynq'. Choose one of: zcu104."),
        ({"clock_mhz": 1e8}, r"--clock is 1e\+08. Give it in MHz, from 1 to 2000."),
        ({"clock_mhz": float("nan")}, "--clock is nan"),
        ({"interface": "usb"}, "no interface 'usb'. Choose one of: plain, axi-lite, axi-stream."),
        ({"parallel": 0}, "--parallel is 0. Give a number from 1 to 64."),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        ExportOptions(**options)
