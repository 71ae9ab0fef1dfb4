"""Files that belong together are replaced together, and nothing else is lost."""

import resource
import subprocess

import pytest
from conftest import ROOT, SMAUG
from test_scalesim import TABLE, config

MLP = [ROOT / "tests/data/smaug/ref_mlp" / name for name in ("topo.pbtxt", "params.pb")]
COMMANDS = {
    "larger topology": ["convert", "small.pbtxt", "out/a"],
    "larger parameters": ["convert", "lenet5", "out/a"],
    "scalesim": ["scalesim", "-c", "a.cfg", "-t", "a.csv", "-p", "out"],
    "reports": ["run", "lenet5", "--csv=out/a.csv", "--json=out/a.json", "--trace=out/trace"],
    "output.pb": [*MLP, "--print-last-output=proto"],
    "output text": [*MLP, "--print-last-output=out/a.txt"],
    "graph": [*MLP, "--dump-graph"],
}
SMALL = """format: 1 inputs { name: "x" dims: 1 values: 2 }
    nodes { name: "y" type: "Neg" parents: "x" }"""


@pytest.mark.parametrize("command", COMMANDS)
def test_full_disk_leaves_all_earlier_files(smaug_command, tmp_path, command):
    inputs = {"small.pbtxt": SMALL, "a.cfg": config(), "a.csv": TABLE}
    for name, text in inputs.items():
        (tmp_path / name).write_text(text)
    (tmp_path / "out").mkdir()

    def written():
        return {file for file in tmp_path.rglob("*") if file.is_file() and file.name not in inputs}

    smaug_command(*COMMANDS[command], cwd=tmp_path)
    files = written()
    room = max(file.stat().st_size for file in files) - 1
    for file in files:
        file.write_text("earlier")

    def fill_the_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    done = smaug_command(*COMMANDS[command], cwd=tmp_path, status=2, preexec_fn=fill_the_disk)
    assert "cannot write it: File too large" in done.stderr
    assert {file: file.read_bytes() for file in written()} == dict.fromkeys(files, b"earlier")


def test_a_link_and_its_files_permissions_stay(smaug_command, tmp_path):
    (file := tmp_path / "a.csv").touch(0o600)
    (link := tmp_path / "link").symlink_to(file)
    smaug_command("run", "lenet5", "--csv", link)
    assert link.is_symlink() and file.read_text().startswith("name,")
    assert file.stat().st_mode & 0o777 == 0o600


def test_a_log_that_takes_standard_output_is_not_replaced(tmp_path):
    (log := tmp_path / "log").write_text("earlier\n")
    with log.open("a") as out:
        subprocess.run([SMAUG, "run", "lenet5", "--csv=/dev/stdout"], stdout=out, check=True)
    assert log.read_text().startswith("earlier\nname,")
