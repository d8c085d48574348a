"""Calls every function of the manifest with bad or senseless arguments, and prints a JSON report.

Usage: sweep.py LIBRARY malformed|cpu|npu. The calls run in forked children, so that a crash is only a line of the
report.
"""

import ctypes as c
import json
import mmap
import os
import resource
import signal
import sys

from symbols import manifest

TYPES = {"int64_t": c.c_int64, "uint64_t": c.c_uint64, "size_t": c.c_size_t, "double": c.c_double}
HANDLES = {handle["name"] for handle in manifest()["handles"]}
CALLBACKS = {callback["c_type"] for callback in manifest()["callbacks"]}
ENUMS = {"dtype": 6, "layout": 0, "memory_format": 0, "qscheme": 0, "device": 0}
FLOAT32, INT64, NPU, SCALAR_INT = 6, 4, 256, 2
SECONDS, MEMORY, CALLS_PER_CHILD = 5, 6 << 30, 1000
# A tensor's shape and dtype, every number, and the length of every list.
SENSELESS = [
    ([0], FLOAT32, 0, 0),
    ([], FLOAT32, -1, 1),
    ([2, 2], FLOAT32, 1 << 40, 2),
    ([3], INT64, 1, 1),
    ([1, 1, 2, 2], FLOAT32, 0, 2),
]


class Scalar(c.Structure):
    _fields_ = (("kind", c.c_int32), ("integer", c.c_int64), ("real", c.c_double), ("imag", c.c_double))


class Library:
    def __init__(self, path, device):
        self.functions = {function["symbol"]: function for function in manifest()["functions"]}
        self.library, self.device = c.CDLL(path), device
        self.library.ab_error_message.restype = c.c_char_p

    def call(self, symbol, *values):
        """The error's message, or None."""
        function, described = self.library[symbol], self.functions[symbol]
        function.restype = c.c_void_p
        function.argtypes = [self.c_type(parameter["type"]) for parameter in described["parameters"]]
        error = function(*values)
        if described["returns"] != "ab_error *" or not error:
            return None
        message = self.library.ab_error_message(c.c_void_p(error)).decode(errors="replace")
        self.library.ab_error_free(c.c_void_p(error))
        return message

    @staticmethod
    def c_type(name):
        pointer = "*" in name or name.removeprefix("ab_") in HANDLES or name in CALLBACKS
        return c.c_void_p if pointer else TYPES.get(name, c.c_int)

    def handle(self, symbol, *values):
        result = c.c_void_p()
        assert self.call(symbol, c.byref(result), *values) is None
        return result.value

    def value(self, kind, case):
        shape, dtype, number, _ = case
        if kind == "tensor":
            sizes = (c.c_int64 * len(shape))(*shape)
            return self.handle("ab_aten_ones", sizes, len(shape), dtype, -1, self.device, 0, 1)
        if kind == "generator":
            return self.handle("ab_generator_new", self.device, 0)
        if kind == "storage":
            return self.handle("ab_tensor_storage", self.value("tensor", case))
        if kind == "stream":
            return self.handle("ab_stream_default", -1)
        special = {"scalar": Scalar(SCALAR_INT, number), "string": b"nonsense", "bool": number & 1}
        return (ENUMS | special | {"device": self.device}).get(kind, number)

    def arguments(self, function, case):
        """By parameter name. Results point at memory that a failed call must leave as it is."""
        values = {p["name"]: (c.c_int64 * 16)(*[7] * 16) for p in function["parameters"] if "result" in p["role"]}
        for argument in function["arguments"]:
            kind, names = argument["kind"], argument["parameters"]
            if argument["list"]:
                length = argument["size"] if kind == "bool" and argument["size"] else case[3]
                item = {"tensor": c.c_void_p, "float": c.c_double, "bool": c.c_int, "scalar": Scalar}.get(
                    kind, c.c_int64
                )
                # An empty list is NULL, so that a kernel that reads from it always crashes.
                given = (item * length)(*(self.value(kind, case) for _ in range(length))) if length else None, length
            else:
                value = self.value(kind, case)
                given = c.pointer(value) if kind == "scalar" else value, 0
            values |= dict(zip(names, given, strict=False))
        return values

    def call_with(self, function, values):
        return self.call(function["symbol"], *(values[parameter["name"]] for parameter in function["parameters"]))


def malformations(argument):
    """Changes to an argument's C parameters that no stub may accept."""
    kind, (value, *rest) = argument["kind"], argument["parameters"]
    if argument["list"]:
        yield from ({rest[0]: -2}, {value: None, rest[0]: 1})
        if not argument["optional"]:
            yield {rest[0]: -1}
        if kind == "tensor" and not argument["holds_none"]:
            yield {value: (c.c_void_p * 1)(), rest[0]: 1}
    elif kind in ENUMS:
        yield from ({value: 9999}, {value: -2}, *[{value: -1}] * (not argument["optional"]))
    elif kind == "scalar":
        yield {value: c.pointer(Scalar(99))}
    may_be_null = argument["optional"] or argument["list"] or (kind == "scalar" and argument["has_default"])
    if kind in HANDLES | {"string", "scalar"} and not may_be_null:
        yield {value: None}


def malformed(library, functions):
    faults, calls = [], 0
    for function in functions:
        if not function["operator"]:
            continue
        sound = library.arguments(function, SENSELESS[3])
        for argument in function["arguments"]:
            for change in malformations(argument):
                calls += 1
                message = library.call_with(function, sound | change) or "accepted"
                results = [sound[p["name"]] for p in function["parameters"] if "result" in p["role"]]
                # A stub with preconditions may object to one of the other, senseless arguments first.
                named = f"'{argument['name']}'" in message or (
                    "argument '" in message and message == library.call_with(function, sound)
                )
                if not named or any(list(result) != [7] * 16 for result in results):
                    faults.append(f"{function['symbol']} {change}: {message}")
    for function in functions:
        # The second is there to end the process, with a message.
        if function["operator"] or function["symbol"] == "ab_require_forms":
            continue
        for number in (0, -2, 9999):
            calls += 1
            values = [None if library.c_type(p["type"]) is c.c_void_p else number for p in function["parameters"]]
            if died := in_child(library.call, function["symbol"], *values):
                faults.append(f"{function['symbol']} with NULL and {number}: {died}")
    return {"calls": calls, "faults": faults}


def in_child(action, *arguments):
    """What ended the child, unless it returned."""
    child = os.fork()
    if child == 0:
        try:
            for descriptor in (1, 2):
                os.dup2(os.open(os.devnull, os.O_WRONLY), descriptor)
            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
            resource.setrlimit(resource.RLIMIT_AS, (MEMORY, MEMORY))
            signal.setitimer(signal.ITIMER_PROF, SECONDS)
            action(*arguments)
            os._exit(0)
        finally:
            os._exit(1)
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    return None if status == 0 else signal.Signals(-status).name if status < 0 else f"exit {status}"


def senseless(library, functions):
    calls = [(function, case) for function in functions if function["operator"] for case in SENSELESS]
    reached, crashes = c.c_int64.from_buffer(mmap.mmap(-1, 8)), []

    def go_on(start):
        for at, (function, case) in enumerate(calls[start : start + CALLS_PER_CHILD], start):
            reached.value = at
            signal.setitimer(signal.ITIMER_PROF, SECONDS)
            library.call_with(function, library.arguments(function, case))

    library.value("tensor", SENSELESS[0])
    reached.value = -1
    while reached.value + 1 < len(calls):
        if died := in_child(go_on, reached.value + 1):
            function, case = calls[reached.value]
            crashes.append(f"{function['symbol']} {case}: {died}")
    return {"calls": len(calls), "faults": crashes}


def main(path, mode):
    library = Library(path, NPU if mode == "npu" else 0)
    return (malformed if mode == "malformed" else senseless)(library, list(library.functions.values()))


if __name__ == "__main__":
    print(json.dumps(main(*sys.argv[1:])))
