"""What hardware parameters do to whole runs."""

import pytest

# One image through many weights, and many images through few.
MEMORY_BOUND = "layer,1,4096,4096"
COMPUTE_BOUND = "layer,130,130,3,3,128,256,1"


@pytest.fixture
def total(results, tmp_path):
    def run(model, *settings, options=()):
        if "," in str(model):
            (tmp_path / "layer.csv").write_text(model)
            model = tmp_path / "layer.csv"
        flags = [f"--set={setting}" for setting in settings]
        return results(model, *flags, *options)["total"]

    return run


@pytest.mark.parametrize("model", [MEMORY_BOUND, COMPUTE_BOUND, "resnet18"])
def test_unlimited_bandwidth_gives_no_stalls(total, model):
    instant = ["dram.latency_ns=0", "dma.setup_cycles=0", "dma.copy_bytes_per_cycle=inf"]
    figures = total(model, "dram.gbps=inf", *instant)
    assert figures["cycles"] == figures["compute_cycles"]
    # What remains with bandwidth alone is the latency of each layer's first and last transfer.
    figures = total(model, "dram.gbps=1000000")
    assert figures["stall_cycles"] < 0.01 * figures["cycles"]


def test_bandwidth_helps_a_memory_bound_layer_and_cores_a_compute_bound_one(total):
    def speedups(model):
        base = total(model)["cycles"]
        return [base / total(model, change)["cycles"] for change in ("dram.gbps=25.6", "cores=2")]

    assert speedups(MEMORY_BOUND) == pytest.approx([2, 1], rel=0.05)
    assert speedups(COMPUTE_BOUND) == pytest.approx([1, 2], rel=0.05)


def test_memory_policies_and_accelerators_change_the_time_on_smv(total):
    def cycles(*settings):
        options = ["--hw", "smv", "--strategy", "smaug", "--precision", "fp16"]
        return total("layer,18,18,3,3,128,128,1", *settings, options=options)["cycles"]

    policies = ("coherent", "coherent_activations", "dma")
    coherent, mixed, dma = (cycles(f"host.access={policy}") for policy in policies)
    assert coherent < mixed < dma
    assert cycles("cores=3") < 0.6 * dma


def test_a_lacking_operation_runs_on_the_host(total):
    assert total("lstm")["host_cycles"] == 0
    figures = total("lstm", "vector.lacks.special=true")
    assert figures["host_cycles"] > 0
    assert figures["energy_host_joules"] > 0


def test_a_cache_takes_traffic_off_dram(total):
    small = ["scratchpads.main.size=16KiB"]
    without, cached = total(COMPUTE_BOUND, *small), total(COMPUTE_BOUND, *small, "cache.size=8MiB")
    assert cached["energy_dram_joules"] < without["energy_dram_joules"] / 10
    assert cached["energy_cache_joules"] > 0 == without["energy_cache_joules"]
    assert cached["area_mm2"] > without["area_mm2"]


def test_each_objective_wins_at_its_own_figure(total):
    runs = {
        objective: total(
            COMPUTE_BOUND, "scratchpads.main.size=64KiB", options=["--objective", objective]
        )
        for objective in ("cycles", "energy", "edp")
    }
    assert runs["energy"]["energy_joules"] < runs["cycles"]["energy_joules"]
    products = {name: run["energy_joules"] * run["seconds"] for name, run in runs.items()}
    assert products["edp"] == min(products.values())


def test_the_dram_trace_asks_for_every_burst_in_time_order(total, tmp_path):
    trace = tmp_path / "dram.trace"
    figures = total(
        "layer,256,128,512", "scratchpads.main.size=64KiB", options=["--dram-trace", trace]
    )
    requests = [line.split() for line in trace.read_text().splitlines()]
    times = [int(time) for _, _, time in requests]
    assert times == sorted(times)
    assert 0.5 < times[-1] / (figures["cycles"] * 1600 / 1000) <= 1
    read, written = (
        {int(at, 16) for at, way, _ in requests if way == w} for w in ("READ", "WRITE")
    )
    assert {address % 64 for address in read | written} == {0}
    assert (len(read), len(written)) == ((256 + 128) * 512 // 64, 256 * 128 // 64)
    assert not read & written


def test_the_dram_command_gives_the_bandwidth_of_a_pattern(smaug_command):
    done = smaug_command("dram", "--run", 16, "--stride", 256, "--set", "dram.efficiency=1")
    assert [float(line.split()[1]) for line in done.stdout.splitlines()] == [12.8 / 4] * 2
    assert "--stride" in smaug_command("dram", "--run", "1KiB", "--stride", 8, status=2).stderr
