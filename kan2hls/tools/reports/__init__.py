"""Read any report or log of Vitis HLS and Vivado, recognised by its content.

Cycles are whole numbers, times are in ns and power is in W. `bram_18k` always counts 18 Kb
blocks. A figure that the report gives as unknown is None; one that it should have is an error.
"""

import re
from collections.abc import Callable
from pathlib import Path

from kan2hls.errors import InputError
from kan2hls.tools.reports import hls, logs, profile, vivado
from kan2hls.tools.reports.text import DamagedError, Report

MAX_BYTES = 256 * 2**20

# A log may quote a report, so the reports are known by how they begin, and come first.
_HLS_TITLE = r"\s*=+\s*\n== "
_VIVADO_COMMAND = r"(?:.*\n){,12}\| Command\s*: "
_PARSERS: dict[str, Callable[[str], Report]] = {
    r"(<\?xml[^>]*>)?\s*<profile>": profile.parse,
    _HLS_TITLE + r"\w+ HLS Report for": hls.synthesis,
    _HLS_TITLE + r"Synthesis Summary Report": hls.summary,
    _HLS_TITLE + r"Vivado (Place & Route|RTL Synthesis) Results": hls.export,
    r"\s*Implementation tool:": hls.short_export,
    r"\s*Report time\s*:": hls.cosimulation,
    _VIVADO_COMMAND + "report_utilization": vivado.utilisation,
    _VIVADO_COMMAND + "report_timing_summary": vivado.timing,
    _VIVADO_COMMAND + "report_power": vivado.power,
    logs.SIGNATURE: logs.parse,
}


def parse(path: Path | str) -> Report:
    """Return the figures of one file, with its `kind`."""
    path = Path(path)
    if not path.is_file():
        raise InputError(f"{path} is not a file. Name one report or log.")
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path} is over {MAX_BYTES >> 20} MB, the limit for a report.")
    text = path.read_text(encoding="utf-8-sig", errors="replace")
    text = re.sub(r"(?<! ) +\n", "\n", text)
    if not text.strip():
        raise InputError(f"{path} is empty. Copy it again, or run the tool again.")
    for signature, parser in _PARSERS.items():
        if re.match(signature, text):
            try:
                return parser(text)
            except DamagedError as error:
                raise InputError(
                    f"{path} is cut off or damaged: {error}. Copy it again, or run the tool again."
                ) from error
    raise InputError(
        f"{path} is not a report that kan2hls knows. It reads the synthesis, co-simulation and "
        "export reports of Vitis HLS, Vivado's utilisation, timing summary and power reports, "
        "and their logs."
    )
