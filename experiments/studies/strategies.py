"""Tiling strategies compared: the search, SMAUG's heuristic, and a simple rule in Python."""

import pandas as pd
import study

import smaug
from smaug.strategy import Strategy


def halving(problem: smaug.TilingProblem) -> smaug.Tiling | None:
    """Halves the longest side of the tile until it fits."""
    tile = {axis.name: axis.extent for axis in problem.axes if axis.kind != "whole"}
    while not problem.fits(smaug.Tiling(tile)):
        if max(tile.values(), default=1) == 1:
            return None
        longest = max(tile, key=tile.__getitem__)
        tile[longest] = (tile[longest] + 1) // 2
    return smaug.Tiling(tile)


STRATEGIES: dict[str, str | Strategy] = {"search": "search", "smaug": "smaug", "halving": halving}


def main() -> None:
    arguments = study.parser(__doc__, "resnet18").parse_args()
    model = smaug.load(arguments.model)
    sizes = {
        "scratchpads.input.size+scratchpads.weight.size": [2**power for power in range(15, 20)]
    }
    table = pd.concat(
        smaug.sweep(model, "smv", sizes, strategy=strategy, precision="fp16", fusion=False).assign(
            strategy=name
        )
        for name, strategy in STRATEGIES.items()
    )
    print(
        table[["strategy", "scratchpads.input.size", "cycles", "dram_bytes", "error"]].to_string(
            index=False
        )
    )

    figure = study.new_figure()
    time, traffic = figure.subplots(1, 2)
    for name, designs in study.runnable(table).groupby("strategy", sort=False):
        kibibytes = designs["scratchpads.input.size"] / 1024
        time.plot(kibibytes, designs["seconds"] * 1e3, "o-", label=name)
        traffic.plot(kibibytes, designs["dram_bytes"] / 1e6, "o-")
    for axes, label in ((time, "time (ms)"), (traffic, "DRAM traffic (MB)")):
        axes.set_xscale("log", base=2)
        axes.set(xlabel="input and weight scratchpads (KiB each)", ylabel=label, ylim=(0, None))
    time.legend(title="strategy")
    study.save("strategies", arguments.out, table, figure)


if __name__ == "__main__":
    main()
