"""The ABI as text. Run this file to add new symbols to released-abi.txt; it never changes or removes a line."""

import json
from pathlib import Path

from atenbind.runtime.support.paths import GENERATED

RELEASED = Path(__file__).with_name("released-abi.txt")


def manifest():
    return json.loads((GENERATED / "manifest" / "atenbind.json").read_text())


def current():
    """A line for each function, constant, struct and callback, with types but no parameter names."""
    described = manifest()
    for function in described["functions"] + described["callbacks"]:
        types = ", ".join(parameter["type"] for parameter in function["parameters"])
        yield f"{function.get('symbol') or function['c_type']}({types}) -> {function['returns']}"
    for constant in described["constants"] + [member for enum in described["enums"] for member in enum["members"]]:
        yield f"{constant['c_name']} = {constant['value']}"
    for struct in described["structs"]:
        yield f"struct {struct['c_type']} {{{', '.join(field['type'] for field in struct['fields'])}}}"


if __name__ == "__main__":
    RELEASED.touch()
    RELEASED.write_text("".join(f"{line}\n" for line in sorted({*RELEASED.read_text().splitlines(), *current()})))
