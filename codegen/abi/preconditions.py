"""Which rows of preconditions.yaml apply to a stub."""

from __future__ import annotations

import fnmatch
import re
from collections.abc import Callable
from functools import cache
from pathlib import Path

import yaml

from atenbind.codegen.abi.lowering import Input, Stub

_ARGUMENT = re.compile(r"\b(?!true\b|false\b)[a-z_]\w*\b(?!\()")


@cache
def table() -> list[tuple[re.Pattern[str], list[str]]]:
    rows = yaml.safe_load(Path(__file__).with_suffix(".yaml").read_bytes())
    return [(re.compile("|".join(map(fnmatch.translate, row["of"]))), row["needs"]) for row in rows]


def checks(stub: Stub, spell: Callable[[Input], str]) -> list[str]:
    """The calls that come before the operator's, with `spell` giving each argument."""
    if stub.schema.namespace != "aten":
        return []
    inputs = {item.name: item for item in stub.inputs}
    return [
        _ARGUMENT.sub(lambda name: spell(inputs[name[0]]), call)
        for names, calls in table()
        if names.match(stub.schema.name) or names.match(stub.schema.local_name)
        for call in calls
        if inputs.keys() >= set(_ARGUMENT.findall(call))
    ]
