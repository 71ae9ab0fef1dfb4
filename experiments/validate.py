"""Compares the simulator with measured hardware and with other simulators.

With no arguments it runs every comparison and prints the errors. Given a KIND and a table shaped
like those in reference/hardware/ of the outside data, it copies the table and adds a column
`predicted`. It runs the built command, and needs no Python package but Matplotlib for --plots.
"""

import argparse
import sys
from pathlib import Path

from validation import dram, fitting, gemmini, summary, tpu
from validation.simulator import SimulatorError, in_parallel
from validation.tables import read_table, write_table

KINDS = {
    "gemmini": gemmini.cycles,
    "tpu-v3": tpu.v3_cycles,
    "tpu-v4": tpu.v4_microseconds,
    "dram": dram.useful_gbps,
}


def add_predictions(kind: str, table: Path, out: Path) -> None:
    def predict(numbered: tuple[int, dict[str, str]]) -> dict[str, str]:
        number, row = numbered
        try:
            value = KINDS[kind](row, {})
        except KeyError as error:
            raise SimulatorError(f"{table}: a {kind} table needs the column {error}") from None
        except (SimulatorError, ValueError) as error:
            raise SimulatorError(f"{table}: row {number}: {error}") from None
        return row | {"predicted": "" if value is None else f"{value:.10g}"}

    write_table(out, in_parallel(predict, enumerate(read_table(table), 1)))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kind", nargs="?", choices=KINDS, metavar="KIND", help=", ".join(KINDS))
    parser.add_argument("table", nargs="?", type=Path, metavar="TABLE.csv")
    parser.add_argument("--out", type=Path, metavar="OUT.csv", help="default: standard output")
    parser.add_argument("--plots", type=Path, metavar="DIR", help="draw each comparison there")
    parser.add_argument(
        "--fit",
        nargs="*",
        metavar="NAME",
        help="fit the constants again and cross-validate them: " + ", ".join(fitting.FITS),
    )
    arguments = parser.parse_args()
    if arguments.kind and not arguments.table:
        parser.error("KIND needs a table")
    if unknown := set(arguments.fit or []) - set(fitting.FITS):
        parser.error(f"--fit takes {', '.join(fitting.FITS)}, not {', '.join(unknown)}")
    try:
        if arguments.kind:
            add_predictions(arguments.kind, arguments.table, arguments.out or Path("/dev/stdout"))
        elif arguments.fit is not None:
            fitting.print_fits(arguments.fit or list(fitting.FITS))
        else:
            summary.print_all(arguments.plots)
    except (SimulatorError, OSError) as error:
        print(f"validate: {error}", file=sys.stderr)
        return 2
    return 0


if __name__ == "__main__":
    sys.exit(main())
