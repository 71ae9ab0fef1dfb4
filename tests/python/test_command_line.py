"""`smaug run` and `smaug hw` as users type them: values, plans, bad input and failed writes."""

import json
import os
import pty
import resource
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
from conftest import BUILD, ROOT
from onnx import TensorProto, helper
from small_models import save_chain, save_model


def copier(folder, array):
    element = helper.np_dtype_to_tensor_dtype(array.dtype.newbyteorder("="))
    node = helper.make_node("Identity", ["x"], ["y"])
    return save_model(folder / "copy.onnx", [node], array.shape, element)


@pytest.mark.parametrize(
    "dtype", ["?", "i1", "u1", "<i2", ">u2", ">i4", "<u4", "<i8", ">u8", "<f2", ">f4", "<f4", ">f8"]
)
@pytest.mark.parametrize("order", "CF")
def test_npy_files_pass_through_unchanged(smaug_command, tmp_path, dtype, order):
    array = np.asarray(np.arange(24).reshape(2, 3, 4) % 7, dtype=dtype, order=order)
    np.save(tmp_path / "x.npy", array)
    smaug_command(
        "run", copier(tmp_path, array), "--input", tmp_path / "x.npy", "--outputs", tmp_path
    )
    result = np.load(tmp_path / "output_0.npy")
    np.testing.assert_array_equal(result, array.astype(array.dtype.newbyteorder("=")), strict=True)


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
@pytest.mark.parametrize("shape", [(), (5,)])
def test_npy_versions_and_low_ranks(smaug_command, tmp_path, version, shape):
    array = np.full(shape, 1.5, np.float32)
    with open(tmp_path / "a=b.npy", "wb") as file:
        np.lib.format.write_array(file, array, version)
    for given in [tmp_path / "a=b.npy", f"x={tmp_path}/a=b.npy"]:
        smaug_command("run", copier(tmp_path, array), "--input", given, "--outputs", tmp_path)
        np.testing.assert_array_equal(np.load(tmp_path / "output_0.npy"), array, strict=True)


def test_both_backends_match_numpy(smaug_command, tmp_path):
    model = save_chain(tmp_path / "m.onnx", ["a", "b"])
    x = np.random.default_rng(0).random((48, 48), np.float32)
    np.save(tmp_path / "x.npy", x)
    for options in [["--verify"], ["--backend", "reference"]]:
        done = smaug_command(
            "run", model, "--input", tmp_path / "x.npy", "--outputs", tmp_path / "o", *options
        )
        np.testing.assert_allclose(np.load(tmp_path / "o/output_0.npy"), x @ x @ x, rtol=1e-5)
        assert done.stderr == ""


def test_mismatch_exits_1_and_names_the_layer(smaug_command, tmp_path):
    # 300 x 300 overflows fp16 in the reference backend, but not between two fused nodes.
    nodes = [
        helper.make_node("Mul", ["x", "x"], ["square"], name="first"),
        helper.make_node("Sqrt", ["square"], ["y"], name="second"),
    ]
    model = save_model(tmp_path / "m.onnx", nodes, [4], TensorProto.FLOAT16)
    np.save(tmp_path / "x.npy", np.full(4, 300, np.float16))
    run = ["run", model, "--input", tmp_path / "x.npy", "--verify", "--json", "-"]
    done = smaug_command(*run, status=1)
    assert "layer 'first'" in done.stderr
    assert done.stdout == ""
    smaug_command(*run, "--no-fusion")


def test_random_inputs_are_announced_only_when_used(smaug_command):
    assert "random" in smaug_command("run", "lenet5", "--verify").stderr
    assert smaug_command("run", "lenet5").stderr == ""


def test_standard_output_carries_nothing_else(smaug_command):
    done = smaug_command("run", "lenet5", "--verify", "--suggest", "--json", "-")
    assert json.loads(done.stdout)["format"] == 1
    assert "Verified" in done.stderr


@pytest.mark.parametrize("model", ["resnet18", "mobilenetv2", "lstm"])
@pytest.mark.parametrize(
    "options", ["", "--no-fusion", "--objective traffic", "--hw smv --set cores=2"]
)
def test_saved_plan_replays_to_identical_figures(smaug_command, tmp_path, model, options):
    plan = tmp_path / "plan.txt"
    first = smaug_command("run", model, *options.split(), "--save-plan", plan, "--json", "-")
    hardware = options.split() if "--hw" in options else []
    again = smaug_command("run", model, *hardware, "--plan", plan, "--json", "-")
    assert json.loads(again.stdout) == json.loads(first.stdout)


@pytest.mark.parametrize("hardware", ["edge", "smv", "edge --set scratchpads.main.size=2KiB"])
@pytest.mark.parametrize(
    ("objective", "key"),
    [("cycles", "cycles"), ("traffic", "dram_bytes"), ("energy", "energy_joules")],
)
def test_plan_is_never_worse_than_without_fusion(smaug_command, hardware, objective, key):
    def figure(*options):
        arguments = ["--hw", *hardware.split(), "--objective", objective, *options, "--json", "-"]
        return json.loads(smaug_command("run", "resnet18", *arguments).stdout)["total"][key]

    assert figure() <= figure("--no-fusion")


def test_printed_hardware_reads_back(smaug_command, tmp_path):
    for line in smaug_command("hw").stdout.splitlines():
        name = line.split()[0]
        (tmp_path / "hw.pbtxt").write_text(smaug_command("hw", name).stdout)
        keys = smaug_command("hw", tmp_path / "hw.pbtxt", "--keys").stdout
        assert keys == smaug_command("hw", name, "--keys").stdout


@pytest.mark.parametrize(
    ("size", "dataflow"), [("512 KiB", "OS"), ('"512 kb"', '"os"'), ("0.5MiB # half\n", "'Os'")]
)
def test_a_hardware_file_spells_values_as_settings_do(smaug_command, tmp_path, size, dataflow):
    (tmp_path / "hw.pbtxt").write_text(
        f'scratchpads {{ name: "a" size: {size} inputs: true weights: true outputs: true }}\n'
        f"array {{ dataflow: {dataflow} rows: 4 }} dram {{standard:DDR4}}"
    )
    lines = smaug_command("hw", tmp_path / "hw.pbtxt", "--keys").stdout.splitlines()
    keys = dict(line.partition(" ")[::2] for line in lines)
    wanted = ["scratchpads.a.size", "array.dataflow", "array.rows", "dram.standard"]
    assert [keys[key].strip() for key in wanted] == ["524288", "os", "4", "ddr4"]


@pytest.fixture(scope="module")
def bad_files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bad")
    good = save_chain(folder / "good.onnx", ["a", "b"]).read_bytes()
    (folder / "cut.onnx").write_bytes(good[: len(good) // 2])
    node = helper.make_node
    save_model(folder / "unknown.onnx", [node("Frobnicate", ["x"], ["y"], name="odd")], [2])
    save_model(folder / "clash.onnx", [node("MatMul", ["x", "x"], ["y"], name="clash")], [2, 3])
    loop = [node("Add", ["x", "y"], ["z"], name="egg"), node("Relu", ["z"], ["y"], name="hen")]
    save_model(folder / "loop.onnx", loop, [2])
    np.save(folder / "narrow.npy", np.zeros((48, 47), np.float32))
    np.save(folder / "double.npy", np.zeros((48, 48)))
    np.save(folder / "text.npy", np.array(["a"]))
    np.savez(folder / "many.npz", x=np.zeros(1))
    (folder / "cut.npy").write_bytes((folder / "double.npy").read_bytes()[:-1])
    keyless = (folder / "double.npy").read_bytes().replace(b"fortran_order", b"another_thing")
    (folder / "keyless.npy").write_bytes(keyless)
    (folder / "typo.pbtxt").write_text("array {\n  rwos: 4\n}\n")
    (folder / "stray.txt").write_text('nest { name: "nowhere" }')
    (folder / "empty.txt").write_text("")
    (folder / "fused.txt").write_text("fusion: true")
    return folder


@pytest.mark.parametrize(
    ("arguments", "causes"),
    [
        ("run absent.onnx", ["absent.onnx", "No such file"]),
        ("run cut.onnx", ["cut.onnx"]),
        ("run clash.onnx", ["clash.onnx", "clash", "3", "2"]),
        ("run unknown.onnx", ["unknown.onnx", "Frobnicate"]),
        ("run loop.onnx", ["loop.onnx", "cycle"]),
        ("run good.onnx --input narrow.npy", ["'x'", "48x47", "48x48"]),
        ("run good.onnx --input double.npy", ["fp64", "fp32"]),
        ("run good.onnx --input cut.npy", ["cut.npy", "truncated"]),
        ("run good.onnx --input keyless.npy", ["keyless.npy", "fortran_order"]),
        ("run good.onnx --input text.npy", ["text.npy", "<U1"]),
        ("run good.onnx --input many.npz", ["many.npz", "archive"]),
        ("run good.onnx --input z=narrow.npy", ["'z'", "'x'"]),
        ("run good.onnx --set array.rwos=4", ["array.rwos", "array.rows"]),
        ("run good.onnx --set array.rows", ["--set", "KEY=VALUE"]),
        ("run good.onnx --hw typo.pbtxt", ["typo.pbtxt:2", "rwos", "rows"]),
        ("run good.onnx --hw egde", ["egde", "edge"]),
        ("run good.onnx --dim batch=two", ["--dim", "two"]),
        ("run good.onnx --objective speed", ["speed", "cycles"]),
        ("run good.onnx --strategy serach", ["serach", "search"]),
        ("run good.onnx --backend gpu", ["gpu", "reference"]),
        ("run good.onnx --backend reference --json -", ["--backend"]),
        ("run good.onnx --precision int8 --verify", ["--precision", "--verify"]),
        ("run good.onnx --plan stray.txt", ["nowhere"]),
        ("run good.onnx --plan empty.txt", ["empty.txt", "is empty"]),
        ("run good.onnx --plan fused.txt --no-fusion", ["fusion"]),
        ("run good.onnx --threads=-1", ["--threads", "-1"]),
        ("run good.onnx --verfy", ["--verfy", "--verify"]),
        ("run good.onnx --json --verify", ["--json"]),
        ("run good.onnx --json - --csv -", ["--json", "--csv"]),
        ("run good.onnx --json absent/r.json", ["absent/r.json"]),
        ("run good.onnx --trace t.json --trace-layer c", ["--trace-layer", "'c'"]),
        ("explain good.onnx --layer c", ["layer", "'c'"]),
        ("run good.onnx --csv ./good.onnx", ["--csv", "would replace"]),
        ("run good.onnx --hw typo.pbtxt --save-plan typo.pbtxt", ["--save-plan", "would replace"]),
        ("run good.onnx --outputs -", ["--outputs", "folder"]),
        ("convert good.onnx ./", ["'./model'"]),
        ("lenet5", ["smaug run lenet5"]),
        ("--hw smv run lenet5", ["after the command", "smaug run"]),
        ("simulate lenet5", ["'simulate'; expected one of: run, "]),
        ("run resnet5", ["resnet5", "resnet50"]),
        ("run", ["MODEL"]),
        ("rnu lenet5", ["rnu", "run"]),
        ("", ["--help"]),
    ],
)
def test_bad_input_exits_2_with_one_line_naming_the_cause(
    smaug_command, bad_files, arguments, causes
):
    done = smaug_command(*arguments.split(), status=2, cwd=bad_files)
    assert done.stdout == ""
    assert len(done.stderr.splitlines()) == 1
    assert [cause for cause in causes if cause not in done.stderr] == []


FILE_OPTIONS = ["--json", "--csv", "--html", "--trace", "--dram-trace", "--save-plan", "--dot"]


@pytest.mark.parametrize("option", [*FILE_OPTIONS, "--outputs"])
def test_full_disk_leaves_the_earlier_file_whole(smaug_command, tmp_path, option):
    def fill_the_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

    earlier = tmp_path / "output_0.npy"
    earlier.write_text("earlier")
    target = tmp_path if option == "--outputs" else earlier
    done = smaug_command("run", "lenet5", option, target, status=2, preexec_fn=fill_the_disk)
    assert str(earlier) in done.stderr
    assert earlier.read_text() == "earlier"
    assert list(tmp_path.iterdir()) == [earlier]


def test_failed_run_touches_no_file(smaug_command, tmp_path):
    files = {option: tmp_path / option.strip("-") for option in FILE_OPTIONS}
    for file in files.values():
        file.write_text("earlier")
    options = [word for pair in files.items() for word in pair]
    smaug_command("run", "lenet5", "--set", "scratchpads.main.size=1", *options, status=2)
    assert {file.read_text() for file in tmp_path.iterdir()} == {"earlier"}


def test_a_killed_run_leaves_no_partial_file(tmp_path):
    earlier = tmp_path / "dram.trace"
    earlier.write_text("earlier")
    command = [BUILD / "bin" / "smaug", "run", "vgg16", "--dram-trace", earlier]
    with subprocess.Popen(command) as process:
        files = Path(f"/proc/{process.pid}/fd")
        while not any(os.path.realpath(file).startswith(str(tmp_path)) for file in files.iterdir()):
            assert process.poll() is None
            time.sleep(0.005)
        process.kill()
    assert [(file, file.read_text()) for file in tmp_path.iterdir()] == [(earlier, "earlier")]


@pytest.mark.parametrize("ending", ["\r", "\r\n"])
def test_text_files_may_have_any_line_ending(smaug_command, tmp_path, ending):
    texts = {
        "model": (ROOT / "experiments/topologies/tiny.pbtxt").read_text(),
        "hw": smaug_command("hw", "smv").stdout,
        "plan": '# Mine\nnest { name: "conv" axis { name: "h" tile: 1 } }\n',
    }

    def report(newline):
        for name, text in texts.items():
            (tmp_path / name).write_text(text, newline=newline)
        arguments = "run model --hw hw --plan plan --json -"
        return smaug_command(*arguments.split(), cwd=tmp_path).stdout

    assert report(ending) == report("\n")


def test_verifying_needs_room_for_two_copies_of_the_weights(smaug_command):
    def spare_the_machine():
        resource.setrlimit(resource.RLIMIT_DATA, (2**30, 2**30))

    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGESIZE")
    layer_bytes = 2 * (4 * 4096 * 4096 + 3 * 4096 * 11008)
    layers = int(0.6 * memory / layer_bytes)
    run = ["run", "llama", f"--dim=layers={layers}", "--dim=tokens=1", "--verify"]
    done = smaug_command(*run, status=2, preexec_fn=spare_the_machine)
    assert "computing values needs" in done.stderr


def test_a_setting_may_have_spaces(smaug_command):
    done = smaug_command("run", "lenet5", "--set", "array.rows = 16", "--json", "-")
    assert json.loads(done.stdout)["hardware"]["array"]["rows"] == 16


def test_floats_on_an_integer_design_get_a_note(smaug_command):
    run = ["run", "lenet5", "--hw", "gemmini"]
    assert "fp32 at 1/16 of its int8 rate" in smaug_command(*run).stderr
    assert smaug_command(*run, "--precision", "int8").stderr == ""


def test_full_standard_output_is_an_error():
    with open("/dev/full", "w") as full:
        done = subprocess.run(
            [BUILD / "bin/smaug", "run", "lenet5"], stdout=full, stderr=subprocess.PIPE
        )
    assert (done.returncode, b"standard output" in done.stderr) == (2, True)


def test_colour_only_on_a_terminal(smaug_command):
    def on_terminal(**variables):
        reader, terminal = pty.openpty()
        environment = {**os.environ, "TERM": "xterm", "NO_COLOR": "", **variables}
        subprocess.run(
            [BUILD / "bin/smaug", "run", "minerva"], stdout=terminal, env=environment, check=True
        )
        with open(reader, "rb", buffering=0) as screen, open(terminal):
            return screen.read(4096).decode()

    assert "\x1b[1m" in on_terminal()
    assert "\x1b" not in on_terminal(NO_COLOR="1")
    assert "\x1b" not in smaug_command("run", "minerva").stdout


def test_only_a_like_name_is_suggested(smaug_command):
    def message(option):
        return smaug_command("run", "lenet5", option, status=2).stderr

    assert "did you mean 'array.rows'" in message("--set=rows=8")
    assert "did you mean" not in message("--batch=8")
