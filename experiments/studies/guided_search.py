"""The least energy-delay product within an area: Optuna's search beside a random sample."""

from collections.abc import Sequence

import optuna
import pandas as pd
import study

import smaug

SPACE: dict[str, Sequence[float]] = {
    "cores": range(1, 9),
    "array.rows": range(8, 129, 8),
    "array.cols": range(8, 129, 8),
    "vector.lanes": [8, 16, 32, 64, 128],
    "scratchpads.main.size": [2**power for power in range(16, 23)],
    "dram.gbps": [6.4, 12.8, 25.6, 51.2],
}
KEYS = ["seconds", "energy_joules", "area_mm2"]


def guided(model: smaug.Model, budget: float, trials: int) -> pd.DataFrame:
    rows = []

    def objective(trial: optuna.Trial) -> float:
        # Positions, not categories, so that the sampler knows which values are neighbours.
        settings = {
            key: values[trial.suggest_int(key, 0, len(values) - 1)] for key, values in SPACE.items()
        }
        try:
            total = smaug.Simulator(
                model, smaug.Hardware("edge", settings), precision="int8"
            ).report.total
        except smaug.InputError as error:
            rows.append({**settings, "error": str(error)})
            raise optuna.TrialPruned from error
        rows.append({**settings, **{key: total[key] for key in KEYS}, "error": ""})
        excess = max(total["area_mm2"] / budget, 1)
        return float(total["seconds"] * total["energy_joules"] * excess**4)

    optuna.logging.set_verbosity(optuna.logging.WARNING)
    optuna.create_study(sampler=optuna.samplers.TPESampler(seed=0)).optimize(objective, trials)
    return pd.DataFrame(rows)


def main() -> None:
    parser = study.parser(__doc__, "resnet50")
    parser.add_argument("--budget", type=float, default=10.0, help="in mm2; default 10")
    parser.add_argument("--trials", type=int, default=150, help="of each method; default 150")
    arguments = parser.parse_args()

    model = smaug.load(arguments.model)
    sampled = smaug.sweep(model, "edge", SPACE, samples=arguments.trials, precision="int8")
    tables = {
        "Optuna": guided(model, arguments.budget, arguments.trials),
        "random": sampled[[*SPACE, *KEYS, "error"]].copy(),
    }

    figure = study.new_figure()
    progress, cloud = figure.subplots(1, 2)
    for method, table in tables.items():
        table["method"] = method
        table["edp"] = table["seconds"] * table["energy_joules"]
        allowed = table["edp"].where(table["area_mm2"] <= arguments.budget)
        progress.step(table.index + 1, allowed.cummin().ffill(), where="post", label=method)
        cloud.loglog(table["area_mm2"], table["edp"], ".")
        if allowed.notna().any():
            print(f"The best of {method}:\n{table.iloc[int(allowed.argmin())].to_string()}\n")
    progress.set(xlabel="designs tried", ylabel="best energy x delay within the area (J s)")
    progress.legend()
    cloud.set(xlabel="area (mm²)", ylabel="energy x delay (J s)")
    cloud.axvline(arguments.budget, color="black", linestyle="--")
    study.save("guided_search", arguments.out, pd.concat(tables.values()), figure)


if __name__ == "__main__":
    main()
