"""What a strict run, or one without values, says as it ends."""

from __future__ import annotations

import json
import sys

from atenbind import npu
from atenbind.generated.python import raw

_GIB = 2**30


def report() -> None:
    without_values = npu.settings()["environment"]["ATENBIND_NPU_VALUES"] == "off"
    if not without_values and npu.get_limit_mode() != "error":
        return
    findings = json.loads(raw.npu_account())
    if names := sorted(finding["message"] for finding in findings["unknown_limits"]):
        print(f"atenbind: a card's limits are not known for {', '.join(names)}.", file=sys.stderr)
    for device, (peak, holders) in enumerate(zip(findings["peak_memory"], findings["peak_holders"], strict=True)):
        if without_values and peak:
            reserved, capacity = npu.max_memory_reserved(device), npu.mem_get_info(device)[1]
            print(
                f"atenbind: npu:{device} peaked at {peak / _GIB:.2f} GiB allocated and {reserved / _GIB:.2f} GiB "
                f"reserved, of {capacity / _GIB:.2f} GiB. These lines held the most at that time:{holders}",
                file=sys.stderr,
            )
