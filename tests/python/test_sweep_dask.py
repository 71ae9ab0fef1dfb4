"""Sweeps on a cluster of worker processes, which the tests start on loopback."""

import os
import signal
import threading
import time

import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster

import smaug


@pytest.fixture(scope="module")
def client():
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": 50}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster,
        Client(cluster) as c,
    ):
        yield c


def test_the_table_is_the_same_as_on_one_machine(client):
    models = ["lenet5", smaug.load("mobilenetv2", dims={"size": 32}), "lstm"]
    vary = {"dim.batch": [1, 0, 2], "precision": ["int8", "fp32"], "cores": [0, 1, 2]}
    table = smaug.sweep(models, "edge", vary, executor=client)
    assert 0 < (table["error"] == "").sum() < len(table)
    pd.testing.assert_frame_equal(table, smaug.sweep(models, "edge", vary), check_exact=True)


def test_workers_need_no_file_and_take_strategies_and_branches(client):
    def second_best(problem):
        return problem.ask()[:2][-1:]

    def ones(*dims):
        return smaug.Tensor(data_layout=smaug.NC, tensor_data=np.ones(dims, np.float32))

    with smaug.Graph() as graph:
        x = smaug.input_data(ones(1, 1))
        holds = smaug.math.less(x, ones(1, 1))
        smaug.cond(
            holds, lambda: smaug.nn.mat_mul(x, ones(64, 1)), lambda: smaug.tensor.repeat(x, [1, 64])
        )
    arguments = [graph, "lenet5"], "smv", {"array.cols": [4, 8]}
    table = smaug.sweep(*arguments, strategy=second_best, executor=client)
    assert table["macs"][0] == 0
    pd.testing.assert_frame_equal(
        table, smaug.sweep(*arguments, strategy=second_best), check_exact=True
    )


def test_the_table_is_the_same_when_a_worker_is_killed(client, tmp_path):
    out, vary = tmp_path / "sweep.csv", {"array.rows": "1:50", "array.cols": "1:50"}
    victim = next(iter(client.run(os.getpid).values()))
    rows_at_kill = []

    def kill_midway():
        while not out.exists() or (rows := out.read_text().count("\n")) < 20:
            time.sleep(0.005)
        os.kill(victim, signal.SIGKILL)
        rows_at_kill.append(rows)

    threading.Thread(target=kill_midway, daemon=True).start()
    table = smaug.sweep("lenet5", "edge", vary, out=out, executor=client)
    assert rows_at_kill[0] < len(table)
    pd.testing.assert_frame_equal(table, smaug.sweep("lenet5", "edge", vary), check_exact=True)
