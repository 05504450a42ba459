"""The XML reports of Vitis HLS. Sub-modules repeat every tag, so all paths start at the root."""

from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from kan2hls.tools.reports.text import DamagedError, Report, fits, nanoseconds, number, resources


def parse(text: str) -> Report:
    try:
        root = ElementTree.fromstring(text)
    except ElementTree.ParseError as error:
        raise DamagedError(f"its XML is broken ({error})") from error
    return _synthesis(root) if root.find("AreaReport") is None else _export(root)


def _synthesis(root: Element) -> Report:
    """Read `csynth.xml` or `<function>_csynth.xml`."""
    used = _resources(root, "AreaEstimates/Resources")
    available = _resources(root, "AreaEstimates/AvailableResources")
    timing = "PerformanceEstimates/SummaryOfTimingAnalysis"
    latency = "PerformanceEstimates/SummaryOfOverallLatency"
    return {
        "kind": "csynth_xml",
        "version": _text(root, "ReportVersion/Version"),
        "part": _text(root, "UserAssignments/Part"),
        "top": _text(root, "UserAssignments/TopModelName"),
        "target_ns": nanoseconds(_text(root, "UserAssignments/TargetClockPeriod")),
        "estimated_ns": nanoseconds(_text(root, f"{timing}/EstimatedClockPeriod")),
        "latency_min": number(_text(root, f"{latency}/Best-caseLatency")),
        "latency_max": number(_text(root, f"{latency}/Worst-caseLatency")),
        "interval_min": number(_text(root, f"{latency}/Interval-min")),
        "interval_max": number(_text(root, f"{latency}/Interval-max")),
        **used,
        "available": available,
        "fits": fits(used, available),
    }


def _export(root: Element) -> Report:
    """Read `export_syn.xml` or `export_impl.xml`. Early versions name no stage, part or verdict."""
    device = root.find("GeneralInfo/item[@NAME='Target device']")
    verdict = root.findtext("TimingReport/TIMING_MET", "")
    return {
        "kind": "export_xml",
        "stage": root.findtext("RunData/RUN_TYPE"),
        "part": None if device is None else device.get("VALUE"),
        **_resources(root, "AreaReport/Resources"),
        "target_ns": nanoseconds(_text(root, "TimingReport/TargetClockPeriod")),
        "achieved_ns": nanoseconds(_text(root, "TimingReport/AchievedClockPeriod")),
        "timing_met": {"TRUE": True, "FALSE": False}.get(verdict),
    }


def _text(root: Element, path: str) -> str:
    text = root.findtext(path)
    if text is None:
        raise DamagedError(f"it has no {path}")
    return text.strip()


def _resources(root: Element, path: str) -> Report:
    return resources({cell.tag: cell.text or "" for cell in root.iterfind(f"{path}/*")})
