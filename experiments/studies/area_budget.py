"""Given an area, how much of it should be array, and how much scratchpad?"""

import study

import smaug


def main() -> None:
    parser = study.parser(__doc__, "resnet50")
    parser.add_argument("--budget", type=float, default=4.0, help="in mm2; default 4")
    arguments = parser.parse_args()

    table = smaug.sweep(
        arguments.model,
        "edge",
        {
            "array.rows+array.cols": [8, 16, 24, 32, 48, 64, 96],
            "scratchpads.main.size": [2**power for power in range(16, 24)],
        },
        precision="int8",
        limits={"area_mm2": arguments.budget},
        pareto=["seconds", "area_mm2"],
    )
    print(table.attrs["summary"])

    figure = study.new_figure()
    by_size, by_area = figure.subplots(1, 2)
    for rows, designs in study.runnable(table).groupby("array.rows"):
        kibibytes, time = designs["scratchpads.main.size"] / 1024, designs["seconds"] * 1e3
        (line,) = by_size.plot(kibibytes, time, ":", label=f"{rows} x {rows}")
        within = designs["within_limits"]
        by_size.plot(kibibytes[within], time[within], "o-", color=line.get_color())
    by_size.set(xlabel="scratchpad (KiB)", ylabel="time (ms)", yscale="log")
    by_size.set_xscale("log", base=2)
    by_size.set_title(f"Solid: within {arguments.budget:g} mm²")
    by_size.legend(title="array", fontsize="small")
    smaug.plots.pareto(table, "area_mm2", "seconds", by_area)
    by_area.axvline(arguments.budget, color="black", linestyle="--")
    study.save("area_budget", arguments.out, table, figure)


if __name__ == "__main__":
    main()
