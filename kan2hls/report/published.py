"""Published results as report rows, each with its source and caveat in `notes`."""

from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

import yaml

from kan2hls.report.rows import Row


def published_rows(data_sets: Collection[str]) -> list[Row]:
    """Return what others have published on the named recipes."""
    sources = yaml.safe_load(Path(__file__).with_suffix(".yaml").read_bytes())
    rows = [
        Row(
            source["name"],
            source="published",
            notes=(source["citation"], source["caveat"]),
            **source["shared"],
            **design,
        )
        for source in sources
        for design in source["designs"]
    ]
    return [_with_times(row) for row in rows if row.data in data_sets]


def _with_times(row: Row) -> Row:
    if not (row.latency and row.clock_mhz):
        return replace(row, design=None, board=None, clock_mhz=None)
    latency_ns = row.latency * 1000 / row.clock_mhz
    return replace(row, latency_ns=latency_ns, energy_nj=row.power_w and row.power_w * latency_ns)
