"""The logs of Vitis HLS and Vivado."""

import re

from kan2hls.tools.reports.text import Report

# The tool's banner, or a message with an id such as [HLS 200-10].
SIGNATURE = (
    r"(?ms).*?^( *\*{4,} (Vitis|Vivado|HLS Build|vitis-run)|# Vivado v"
    r"|(INFO|WARNING|ERROR): \[[\w+-]+ \d+-\d+\])"
)


def error_lines(text: str) -> list[str]:
    return re.findall(r"^ERROR:.*", text, re.MULTILINE)


def parse(text: str) -> Report:
    ids = re.findall(r"^ERROR: *\[([^]\n]+)\]", text, re.MULTILINE)
    return {
        "kind": "log",
        "error_lines": len(error_lines(text)),
        "error_ids": list(dict.fromkeys(ids)),
    }
