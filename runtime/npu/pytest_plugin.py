"""The pytest hooks that keep tests apart on the simulator, attribute each finding to its test, and list them."""

from __future__ import annotations

import json
import warnings
from collections import Counter
from collections.abc import Callable, Generator
from contextlib import suppress
from typing import Any

import pytest

from atenbind.generated.python import raw
from atenbind.runtime.npu.python import checks
from atenbind.runtime.support import errors

_TITLES = {
    "races": "Races",
    "hazards": "Hazards",
    "limits": "Limits of a card",
    "fallbacks": "CPU fallbacks",
    "guesses": "Guessed behaviour relied on",
    "unknown_limits": "Operators whose limits on a card are not known",
}
# How many findings of each kind are shown without -v.
_SHOWN = 5
# Each kind of finding has its messages with their counts, and "peak_memory" has each device's peak in bytes.
_Findings = dict[str, Any]


def _take_findings(hazards: list[str]) -> _Findings:
    findings: _Findings = json.loads(raw.npu_account(clear=True))
    return findings | {"hazards": [{"message": message, "count": 1} for message in hazards]}


def _settle(abandon: bool) -> list[str]:
    # A race that this brings to light is listed among the findings, and must not be raised from here as a warning.
    with warnings.catch_warnings(action="ignore"):
        return list(json.loads(raw.npu_settle(abandon)))


def _save_settings() -> Callable[[], None]:
    """Returns a function that restores the modes, the memory fractions, and this thread's streams and device."""
    modes = raw.npu_race_mode(), raw.npu_limit_mode(), raw.npu_sync_debug_mode()
    devices = [(raw.stream_current(index), raw.npu_memory_fraction(index)) for index in range(raw.npu_device_count())]
    current = raw.npu_current_device() if devices else None

    def restore() -> None:
        raw.npu_set_race_mode(modes[0])
        raw.npu_set_limit_mode(modes[1])
        raw.npu_set_sync_debug_mode(modes[2])
        # The environment may have hidden some devices since.
        with suppress(errors.ValueError, errors.UnavailableError):
            for index, (stream, fraction) in enumerate(devices):
                raw.stream_set_current(stream)
                raw.npu_set_memory_fraction(fraction, index)
            if current is not None:
                raw.npu_set_device(current)

    return restore


class NpuPlugin:
    def __init__(self, strict: bool) -> None:
        self._strict = strict
        if strict:
            checks.set_limit_mode("error")
        self._counts: dict[str, Counter[str]] = {kind: Counter() for kind in _TITLES}
        self._first_seen_in: dict[str, str] = {}
        self._peaks: dict[int, tuple[int, str]] = {}

    def pytest_report_header(self) -> str:
        return (
            f"npu: {raw.npu_device_count()} simulated by atenbind, "
            f"races: {checks.get_race_mode()}, limits: {checks.get_limit_mode()}"
        )

    def pytest_collection_finish(self) -> None:
        self._add(_take_findings(_settle(abandon=True)), "collection")

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_call(self) -> Generator[None, None, None]:
        # Only the test's own changes are undone: what a fixture sets may be meant for many tests.
        restore = _save_settings()
        try:
            return (yield)
        finally:
            restore()

    # This is the innermost wrapper, so that xfail also applies to a failure that it adds.
    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        # A fixture's work may continue into the test, so a capture that it began is abandoned only at teardown.
        findings = _take_findings([] if call.when == "setup" else _settle(abandon=call.when == "teardown"))
        if call.excinfo is None:
            call.excinfo = pytest.CallInfo.from_call(lambda: self._fail_if_strict(findings), call.when).excinfo
        report = yield
        # The report carries them, so that they also come back from a worker of pytest-xdist.
        vars(report)["npu_findings"] = findings
        return report

    def _fail_if_strict(self, findings: _Findings) -> None:
        faults = [finding["message"] for kind in ("races", "hazards") for finding in findings[kind]]
        if self._strict and faults:
            pytest.fail("\n\n".join(faults[:_SHOWN]), pytrace=False)

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if findings := getattr(report, "npu_findings", None):
            self._add(findings, report.nodeid)

    def _add(self, findings: _Findings, place: str) -> None:
        for kind, counts in self._counts.items():
            for finding in findings[kind]:
                counts[finding["message"]] += finding["count"]
                self._first_seen_in.setdefault(finding["message"], place)
        for device, peak in enumerate(findings["peak_memory"]):
            if peak > self._peaks.get(device, (0, ""))[0]:
                self._peaks[device] = peak, place

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter, config: pytest.Config) -> None:
        write = terminalreporter.write_line
        terminalreporter.section("simulated NPU")
        for kind, counts in self._counts.items():
            write(f"{_TITLES[kind]}: {len(counts) or 'none'}")
            shown = list(counts.items())[: None if config.option.verbose > 0 else _SHOWN]
            for message, count in shown:
                write(f"  {self._first_seen_in[message]}{f' ({count} times in all)' if count > 1 else ''}")
                write("    " + message.replace("\n", "\n    "))
            if len(shown) < len(counts):
                write(f"  and {len(counts) - len(shown)} more, which -v shows")
        peaks = [f"{peak / 2**20:.2f} MiB on npu:{device} in {place}" for device, (peak, place) in self._peaks.items()]
        write(f"Peak memory: {'; '.join(peaks) or 'none'}")
