"""The program `npu-smi`, for the queries that servers make. Its layout is a guess from how they parse it."""

from __future__ import annotations

import argparse
import os
import sys

from atenbind import npu
from atenbind.runtime.support import errors


def _board(name: str) -> dict[str, str]:
    """The driver splits a name such as Ascend910_9391 at the underscore, and any other after Ascend."""
    chip, _, model = name.partition("_")
    if model or "950" in chip:
        return {"Chip Name": chip, "NPU Name": model or "simulated"}
    return {"Chip Type": "Ascend", "Chip Name": name.removeprefix("Ascend")}


def _fields(fields: dict[str, object]) -> list[str]:
    return [f"\t{key:<30} : {value}" for key, value in fields.items()]


def _answer(options: argparse.Namespace, cards: range) -> list[str]:
    if options.l:
        each = (line for card in cards for line in ["", *_fields({"NPU ID": card, "Chip Count": 1})])
        return [*_fields({"Total Count": len(cards)}), *each]
    if options.m:
        rows = [
            ("NPU ID", "Chip ID", "Chip Logic ID", "Chip Name"),
            *((i, 0, i, npu.get_device_name(i)) for i in cards),
        ]
        return ["\t" + "".join(f"{cell:<24}" for cell in row).rstrip() for row in rows]
    if options.t == "topo":
        return [f"NPU{card} " + " ".join("X" if other == card else "HCCS" for other in cards) for card in cards]
    if options.t:
        details = {"Health": "OK"} if options.t == "health" else _board(npu.get_device_name(options.i))
        return _fields({"NPU ID": options.i, **details})
    lines = [f"| {'NPU':<4} {'Name':<16} | Health | Memory-Usage(MB) |"]
    for card in cards:
        name, total = npu.get_device_name(card).removeprefix("Ascend"), npu.mem_get_info(card)[1] >> 20
        lines.append(f"| {card:<4} {name:<16} | OK     | {f'0 / {total}':<16} |")
    return ["npu-smi, simulated by atenbind. Each process has cards of its own, so none shows any use.", *lines]


def main() -> None:
    parser = argparse.ArgumentParser("npu-smi", description="Describes the simulated cards.")
    parser.add_argument("command", choices=["info"])
    parser.add_argument("-l", action="store_true", help="list the cards")
    parser.add_argument("-m", action="store_true", help="map cards to logical devices")
    parser.add_argument("-t", choices=["board", "health", "topo"], help="what to show")
    parser.add_argument("-i", type=int, help="the card")
    parser.add_argument("-c", type=int, choices=[0], help="its chip")
    options = parser.parse_args()
    # The tool shows every card of the host.
    os.environ.pop("ASCEND_RT_VISIBLE_DEVICES", None)
    try:
        cards = range(npu.device_count())
    except errors.Error as error:
        sys.exit(f"npu-smi: {error}")
    if options.i not in cards and (options.i is not None or options.t in ("board", "health")):
        parser.error(f"-i must name one of the {len(cards)} cards")
    print("\n".join(_answer(options, cards if options.i is None else cards[options.i : options.i + 1])))


if __name__ == "__main__":
    main()
