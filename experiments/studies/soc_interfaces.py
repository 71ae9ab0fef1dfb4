"""DMA against coherent access, and one to eight accelerators: two questions of SMAUG's paper."""

import study

import smaug


def main() -> None:
    arguments = study.parser(__doc__, "resnet50").parse_args()
    table = smaug.sweep(
        arguments.model,
        "smv",
        {"host.access": ["dma", "coherent_activations", "coherent"], "cores": range(1, 9)},
        precision="fp16",
    )
    designs = study.runnable(table)
    print(designs.pivot(index="cores", columns="host.access", values=["seconds"]).to_string())

    figure = study.new_figure()
    time, energy = figure.subplots(1, 2)
    for access, series in designs.groupby("host.access", sort=False):
        time.plot(series["cores"], series["seconds"] * 1e3, "o-", label=access)
        energy.plot(series["cores"], series["energy_joules"] * 1e3, "o-")
    time.set(xlabel="accelerators", ylabel="time (ms)", ylim=(0, None))
    energy.set(xlabel="accelerators", ylabel="energy (mJ)", ylim=(0, None))
    time.legend(title="host.access")
    study.save("soc_interfaces", arguments.out, table, figure)


if __name__ == "__main__":
    main()
