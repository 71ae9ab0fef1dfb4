"""SCALE-Sim's tables as models, and `smaug scalesim`."""

import csv
import json
from collections import defaultdict

import pytest
from conftest import ROOT

HEADER = (
    "Layer name,IFMAP Height,IFMAP Width,Filter Height,Filter Width,Channels,Num Filter,Strides"
)
TABLE = f"{HEADER},\nfirst,10,10,3,3,4,8,2,\nsecond,1,1,1,1,1024,16,1,\n"
COLUMNS = ("ifmap_h", "ifmap_w", "filter_h", "filter_w", "channels", "num_filters", "stride")


def config(rows=8, cols=4, dataflow="ws", kib=64, extra=""):
    return (
        f"[general]\nrun_name = run\n\n[architecture_presets]\nArrayHeight: {rows}\n"
        f"ArrayWidth: {cols}\nIfmapSramSzkB: {kib}\nFilterSramSzkB: {kib}\nOfmapSramSzkB: {kib}\n"
        f"Dataflow : {dataflow}\n{extra}"
    )


def read_rows(path):
    with path.open() as file:
        return list(csv.DictReader(file, skipinitialspace=True))


@pytest.fixture
def scalesim(smaug_command, tmp_path):
    """Runs the command on texts or files. Gives each layer's reports merged, or the refusal."""

    def file_of(content, name):
        if not isinstance(content, str | bytes):
            return content
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    def run(table=TABLE, cfg=None, *flags, status=0):
        out = tmp_path / f"out{len(list(tmp_path.glob('out*')))}"
        files = ["-c", file_of(cfg or config(), "a.cfg"), "-t", file_of(table, "a.csv"), "-p", out]
        done = smaug_command("scalesim", *files, *flags, status=status)
        if status:
            assert not out.exists()
            return done.stderr
        reports = [read_rows(path) for path in out.glob("*/*_REPORT.csv")]
        assert len(reports) == 3
        return [
            {key: float(value) for key, value in (a | b | c).items() if key}
            for a, b, c in zip(*reports, strict=True)
        ]

    return run


def assert_as_scalesim(layer, row):
    assert layer["Total Cycles"] == int(row["compute_cycles"])
    assert layer["Stall Cycles"] == 0
    assert layer["SRAM IFMAP Reads"] == int(row["sram_ifmap_reads"])
    assert layer["SRAM Filter Reads"] == int(row["sram_filter_reads"])
    assert layer["SRAM OFMAP Writes"] == int(row["sram_ofmap_writes"])


def test_stall_free_figures_are_scalesims(scalesim):
    runs = defaultdict(list)
    for row in read_rows(ROOT / "tests/data/scalesim/scalesim_cycles.csv"):
        runs[row["kind"], row["array_rows"], row["array_cols"], row["dataflow"]].append(row)
    assert sum(map(len, runs.values())) == 150
    for (kind, *array), rows in runs.items():
        sizes = "MNK" if kind == "gemm" else COLUMNS
        table = "".join(",".join(row[key] for key in ("id", *sizes)) + ",\n" for row in rows)
        for layer, row in zip(scalesim(table, config(*array), "-i", kind), rows, strict=True):
            assert_as_scalesim(layer, row)
            for ours, theirs in [
                ("Overall Util %", "overall_util_pct"),
                ("Mapping Efficiency %", "mapping_eff_pct"),
                ("Compute Util %", "compute_util_pct"),
            ]:
                assert layer[ours] == pytest.approx(float(row[theirs]), abs=1e-5)


@pytest.mark.parametrize(
    ("network", "table"), [("resnet18", "conv_nets__Resnet18"), ("resnet50", "mlperf__Resnet50")]
)
def test_whole_networks_are_scalesims(scalesim, outside_data, network, table):
    cases = outside_data("cases/scalesim")
    rows = [row for row in read_rows(cases / "scalesim_networks.csv") if row["network"] == network]
    layers = scalesim(cases / f"topologies/{table}.csv", cases / "configs/scale.cfg")
    for layer, row in zip(layers, rows, strict=True):
        assert_as_scalesim(layer, row)


LAYER_COUNTS = {
    "conv_nets__Resnet18": 21,
    "mlperf__Resnet50": 54,
    "conv_nets__Resnet50": 54,
    "conv_nets__alexnet": 5,
    "conv_nets__mobilenet": 27,
    "conv_nets__mobilnet_paper": 28,
    "conv_nets__UNet_maestro": 23,
    "GEMM_mnk__gpt2": 6,
    "translation__gpt2": 6,
    "sparsity__conv": 1,
    "sparsity__gemm": 2,
    "mlperf__NCF_recommendation": 8,
    "llama__llama3b": 51,
}


@pytest.mark.parametrize("name", LAYER_COUNTS)
def test_shipped_tables_load(scalesim, smaug_command, outside_data, name):
    cases = outside_data("cases/scalesim")
    table = cases / f"topologies/{name}.csv"
    assert len(scalesim(table, cases / "configs/tpuv5e_downscale.cfg")) == LAYER_COUNTS[name]
    report = json.loads(smaug_command("run", table, "--hw", "tpu-v3", "--json", "-").stdout)
    assert len(report["layers"]) == LAYER_COUNTS[name]


def test_shipped_configurations_load_and_the_template_is_refused(scalesim, outside_data):
    cases = outside_data("cases/scalesim")
    assert [len(scalesim(TABLE, cfg)) for cfg in cases.glob("configs/*.cfg")] == [2] * 5
    message = scalesim(cases / "topologies/CSV__LSTM.csv", status=2)
    assert "CSV__LSTM.csv: line 2: the input width is 'B'" in message


def quoted(text):
    return "".join('"' + line.replace(",", '","') + '"\n' for line in text.splitlines())


SAVED_FORMS = {
    "windows": b"\xef\xbb\xbf" + TABLE.replace("\n", "\r\n").encode(),
    "unicode text": TABLE.replace(",", "\t").encode("utf-16"),
    "old mac": TABLE.replace("\n", "\r"),
    "semicolons": "sep=;\n" + TABLE.replace(",", ";").replace("1024", "1.024"),
    "no last comma": TABLE.replace(",\n", "\n"),
    "no header": TABLE.partition("\n")[2],
    "quoted": quoted(TABLE).replace("1024", "1,024"),
    "decimals": TABLE.replace("10,", "10.0,").replace("1024", "1.024E+03"),
    "title and gaps": "My network,,,,# of May\n,,,,,,,,\n"
    + TABLE.replace("\nsecond", "\n\nHead,\nsecond"),
    "comments": "# a, b, c, d, e\n" + TABLE.replace("2,\n", "2,#dw\n"),
    "wrapped cells": TABLE.replace("IFMAP Width", '"IFMAP\nWidth"').replace("first", '"a\nb"'),
    "total": TABLE + "Total,11,11,4,4,1028,24,3,\n",
    "counts in the header": TABLE.replace("Channels,Num ", "#Channels,# "),
    "unused rows": TABLE + ",,,\n" * 1_048_573,
    "two widths": TABLE.replace("IFMAP Height", "IFMAP Width"),
    "latin-1": TABLE.replace("first", "f\xfcr").encode("latin-1"),
}


@pytest.mark.parametrize("form", SAVED_FORMS)
def test_tables_as_people_save_them(scalesim, form):
    assert scalesim(SAVED_FORMS[form]) == scalesim(TABLE)


def test_configurations_as_people_save_them(scalesim):
    typed = "# mine\n" + config(dataflow="WS ").replace(":", "=").replace("ArrayH", "arrayh")
    for cfg in (
        typed,
        typed.replace("\n", "\r\n").encode("utf-16"),
        config().replace("\n", ",,\n"),
        config().replace("\n", "  # checked\n"),
        config().replace("= run", "="),
    ):
        assert scalesim(TABLE, cfg) == scalesim(TABLE)


@pytest.mark.parametrize(
    ("table", "cfg", "message"),
    [
        (HEADER, None, "a.csv: there is no layer"),
        (TABLE + "third,8,8,3\n", None, "line 4: there are 4 cells"),
        (TABLE + "third,2,2,3,3,1,1,1\n", None, "line 4: the filter is 3x3"),
        (TABLE + "third,8,8,3,3,1,1,0\n", None, "line 4: the stride is '0'"),
        (TABLE + "third,8,8,3,3,1.5,1,1\n", None, "line 4: the number of channels is '1.5'"),
        (TABLE + "third,8,8,3,3,2.000,1,1\n", None, "line 4: '2.000' is ambiguous"),
        (TABLE + "third,8,8,3,3,0.500,1,1\n", None, "the number of channels is '0.500'"),
        (TABLE + "third,8,8,3,3,1365.333,1,1\n", None, "the number of channels is '1365.333'"),
        (TABLE + "third,74.667,8,3,3,1,1,1\n", None, "the input height is '74.667'"),
        ("a;74,667;2;3\n", None, "M is '74,667'"),
        (TABLE + "third,8,8,3,3,1,1,1,4:2\n", None, "line 4: the sparsity is 4:2"),
        (TABLE + "third,1e12,1e12,1,1,1e12,1,1\n", None, "line 4: "),
        ("Layer,M,K,N\na,1,2,3\n", None, "must be in the order M, N, K"),
        (
            TABLE.replace("Channels,Num Filter", "Num Filter,Channels"),
            None,
            "'Channels' is column 7",
        ),
        (TABLE + "third,#DIV/0!,8,3,3,1,1,1\n", None, "line 4: the input height is '#DIV/0!'"),
        (TABLE + '"third,8,8,3,3,1,1,1\n', None, "line 4: a quotation mark is not closed"),
        (TABLE.replace("first", 'a"').replace("second", 'b"'), None, "line 2: a quotation mark"),
        (TABLE, config(dataflow="rs"), "Dataflow"),
        (TABLE, config().replace("ArrayWidth", "Width"), "a.cfg: the key ArrayWidth is missing"),
        (TABLE, config() + "nonsense\n", "a.cfg: line 11"),
        (TABLE, config().replace("= run", "= ../run"), "run_name"),
        (TABLE, config(rows=10**6), "array.rows"),
    ],
)
def test_bad_input_is_refused_by_line_or_key(scalesim, table, cfg, message):
    assert message in scalesim(table, cfg, status=2)


def test_a_header_of_gemms_allows_further_columns(scalesim):
    table = "Layer,M,N,K,,Remarks,MACs,Bytes\na,10,4,16,,checked,640,264\n"
    assert scalesim(table) == scalesim("a,10,4,16")


def test_a_layer_may_be_called_sum(scalesim):
    assert len(scalesim(TABLE + "sum,11,11,4,4,1028,24,1,\n")) == 3


def test_a_table_of_convolutions_is_not_read_as_gemms(scalesim):
    assert "as for a convolution" in scalesim(TABLE, None, "-i", "gemm", status=2)


def test_a_table_has_no_dimension_to_set(smaug_command, tmp_path):
    (tmp_path / "a.csv").write_text(TABLE)
    refusal = smaug_command("run", tmp_path / "a.csv", "--dim=batch=4", status=2).stderr
    assert "a.csv: unknown dimension 'batch'" in refusal


def test_only_a_given_bandwidth_stalls(scalesim):
    def layer(bandwidth):
        extra = f"Bandwidth: {bandwidth}\n[run_presets]\nInterfaceBandwidth: USER\n"
        return scalesim("fc,4,512,512", config(32, 32, kib=16, extra=extra if bandwidth else ""))[0]

    free, slow, fast = layer(None), layer(1), layer(1000)
    assert free["Total Cycles"] == 16 * 16 * (4 + 2 * 32 + 32 - 2) - 1
    assert free["DRAM Filter Reads"] == 512 * 512
    assert slow["Total Cycles"] == free["Total Cycles"] + slow["Stall Cycles"]
    assert slow["Total Cycles (incl. prefetch)"] >= 512 * 512
    assert fast["Stall Cycles"] == 0


def test_depthwise_and_sparse_rows(scalesim):
    assert scalesim("a_DP,8,8,3,3,3,2,1")[2] | {"LayerID": 0} == scalesim("a,8,8,3,3,1,2,1")[0]
    sparse = config(extra="[sparsity]\nSparsitySupport: true\n")
    half = scalesim("a,10,4,16")[0]["Total Cycles"]
    assert scalesim("a,10,4,32,2:4", sparse)[0]["Total Cycles"] == half
    assert scalesim("a,10,4,32,02:04:00", sparse)[0]["Total Cycles"] == half
    assert scalesim("a,10,4,32,2:4") == scalesim("a,10,4,32")


def test_a_table_is_a_model_with_the_usual_conventions(smaug_command, tmp_path):
    rows = "a,10,10,3,3,4,8,2,,1\na,6,6,3,3,5,2,1,2:4,3\nb_DP,6,6,3,3,5,2,1,,1\n"
    (tmp_path / "a.csv").write_text(f"{HEADER},Sparsity,Batch\n{rows}")
    done = smaug_command("run", tmp_path / "a.csv", "--verify", "--json", "-")
    layers = json.loads(done.stdout)["layers"]
    assert [layer["macs"] for layer in layers] == [16 * 36 * 8, 3 * 16 * 45 * 2, 16 * 9 * 10]
    assert layers[0]["dram_write_bytes"] == 4 * 4 * 8
