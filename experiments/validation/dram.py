"""DRAMsim3: the useful bandwidth of strided transfers, without address hashing."""

from .simulator import Settings, smaug
from .tables import Row, whole

# How each of its configurations differs from our standard's values. None of these is fitted.
CONFIGURATIONS: dict[str, Settings] = {
    "lpddr4_2400_x64": {"standard": "lpddr4", "channels": 1, "banks": 16, "row_bytes": 8192},
    "lpddr4_2400_x32": {"standard": "lpddr4", "channels": 1},
    "ddr4_3200_x64": {"standard": "ddr4", "channels": 1, "group_bytes": 8192},
    # Interleaved bank groups open four rows side by side.
    "ddr4_3200_x64_bgi": {"standard": "ddr4", "channels": 1, "banks": 8, "row_bytes": 32768},
    "hbm2_8ch": {"standard": "hbm2", "channels": 8},
}
SHARE_OF_READS = {"read": 1, "write": 0, "r2w1": 2 / 3}


def useful_gbps(row: Row, settings: Settings) -> float:
    if row["config"] not in CONFIGURATIONS or row["mix"] not in SHARE_OF_READS:
        raise ValueError(
            f"config is {row['config']} and mix is {row['mix']}, but they must be among "
            f"{', '.join(CONFIGURATIONS)} and {', '.join(SHARE_OF_READS)}"
        )
    memory: Settings = {
        "gbps": row["peak_gbps"],
        "burst_bytes": whole(row, "burst_bytes"),
        "hashing": "false",
        **CONFIGURATIONS[row["config"]],
    }
    hardware = {f"dram.{key}": value for key, value in memory.items()} | dict(settings)
    pattern = ["--run", whole(row, "run_bytes"), "--stride", whole(row, "stride_bytes")]
    lines = smaug("dram", *pattern, settings=hardware).splitlines()
    read, write = (float(line.split()[1]) for line in lines)
    # Reads and writes take turns on the bus, as on the timeline.
    reads = SHARE_OF_READS[row["mix"]]
    return 1 / (reads / read + (1 - reads) / write)
