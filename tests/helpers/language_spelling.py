"""The table of cases as source in each language, by the rules that docs/languages.md gives its users.

Each case becomes a function that calls `show` on every checked result. programs/ has the rest.
"""

import re

from language_cases import UNCHECKED, T, Var

ENUMS = ("dtype", "layout", "memory_format", "qscheme", "event_flags")
HANDLES = ("tensor", "generator", "storage", "stream", "event")
LEFT_OUT = object()


def quoted(text, escape):
    return (
        '"'
        + "".join(chr(byte) if chr(byte).isalnum() and byte < 128 else escape % byte for byte in text.encode())
        + '"'
    )


def camel(name):
    return re.sub(r"(^|_)([a-z])", lambda match: match[2].upper(), name)


def scalar_kind(value):
    return "Uint" if type(value) is int and value >= 2**63 else type(value).__name__.title()


class Language:
    def __init__(self, manifest):
        self.functions = {function["name"]: function for function in manifest["functions"]}

    def source(self, cases):
        return self.file([(name, [self._statement(call) for call in calls]) for name, calls in cases.items()])

    def _statement(self, call):
        function = self.functions[call.function]
        assert set(call.arguments) <= {item["name"] for item in function["arguments"]}
        given = [(item, call.arguments.get(item["name"], LEFT_OUT)) for item in function["arguments"]]
        group = (
            ""
            if function["operator"]
            else next((h for h in (*HANDLES, "npu") if call.function.startswith(f"{h}_")), "")
        )
        expression = self.call(function, group, call.function.removeprefix(f"{group}_"), given)
        return self.statement(call, function["results"], expression, shown=call.gives is not UNCHECKED)

    def value(self, item, value):
        """A value that is not None."""
        if isinstance(value, list):
            return self.list(item, [self.element(item, element) for element in value])
        return self.single(item["kind"], value)

    def element(self, item, value):
        return self.single(item["kind"], value)


class Rust(Language):
    def file(self, cases):
        bodies = (f'case("{name}", || {{\n' + "\n".join(lines) + "\nOk(())\n});" for name, lines in cases)
        return "use super::*;\n\npub fn run() {\n" + "\n".join(bodies) + "\n}\n"

    def call(self, function, group, name, given):
        path = f"{camel(group) if group in HANDLES else group}::" if group else "ops::" if function["operator"] else ""
        return f"{path}{name}({', '.join(self.argument(*pair) for pair in given)})"

    def statement(self, call, results, expression, shown):
        if call.stream:
            expression = f"with_stream(&{call.stream.name}, || {expression})"
        if shown:
            return f"show({expression}?);"
        names = call.bind.replace(" ", ", ")
        return f"let {f'({names})' if ',' in names else names} = {expression}?;" if names else f"{expression}?;"

    def argument(self, item, value):
        if value is LEFT_OUT:
            return "None"
        text = (
            "None"
            if value is None
            else f"Some({self.value(item, value)})"
            if item["optional"]
            else self.value(item, value)
        )
        return text if item["default"] is None else f"Some({text})"

    def list(self, item, elements):
        return f"&[{', '.join(elements)}]"

    def element(self, item, value):
        return (
            "None" if value is None else ("Some(%s)" if item["holds_none"] else "%s") % self.single(item["kind"], value)
        )

    def single(self, kind, value):
        if isinstance(value, Var):
            return f"&{value.name}"
        if isinstance(value, T):
            suffix = "f32" if value.dtype == "float32" else "i64"
            return f'&vector::<{suffix}>(&{value.values}, "{value.device}")'
        if kind == "device":
            return f'Device::parse("{value}")?'
        if kind in ENUMS:
            return f"{camel(kind)}::{value.upper()}"
        if kind == "string":
            return '"' + "".join(c if c.isascii() and c.isalnum() else f"\\u{{{ord(c):x}}}" for c in value) + '"'
        text = f"{value.real}, {value.imag}" if isinstance(value, complex) else repr(value).lower()
        return f"Scalar::{scalar_kind(value)}({text})" if kind == "scalar" else text


class Go(Language):
    def file(self, cases):
        bodies = (f'runCase("{name}", func() {{\n' + "\n".join(lines) + "\n})" for name, lines in cases)
        return 'package main\n\nimport ab "atenbind"\n\nfunc runCases() {\n' + "\n".join(bodies) + "\n}\n"

    def call(self, function, group, name, given):
        arguments = [self.argument(*pair) for pair in given]
        is_method = given and given[0][0]["kind"] == group
        head = f"{arguments.pop(0)}.{camel(name)}" if is_method else f"ab.{camel(function['name'])}"
        return f"{head}({', '.join(arguments)})"

    def statement(self, call, results, expression, shown):
        if call.stream:
            expression = f"ab.WithStream({call.stream.name}, func() error {{ return {expression} }})"
        if shown:
            return f"show({expression})"
        if call.bind:
            names = call.bind.replace(" ", ", ")
            return f"{names}, err := {expression}\ncheck(err)"
        return f"check({expression})"

    def type(self, kind):
        plain = {"int": "int64", "int32": "int32", "float": "float64", "bool": "bool", "string": "string"}
        return plain.get(kind) or "*" * (kind in HANDLES) + f"ab.{camel(kind)}"

    def argument(self, item, value):
        if value is LEFT_OUT:
            return "nil"
        has_nil = item["list"] or item["kind"] in (*HANDLES, "scalar")
        type_, text = "[]" * item["list"] + self.type(item["kind"]), "nil" if value is None else self.value(item, value)
        if item["optional"] and not has_nil:
            type_, text = f"*{type_}", text if value is None else f"ab.Ptr[{type_}]({text})"
        if item["default"] is not None and (item["optional"] or not has_nil):
            return f"ab.Ptr[{type_}]({text})"
        return text

    def list(self, item, elements):
        return f"[]{self.type(item['kind'])}{{{', '.join(elements)}}}"

    def single(self, kind, value):
        if value is None or isinstance(value, Var):
            return value.name if value else "nil"
        if isinstance(value, T):
            return f'vector[{value.dtype}]("{value.device}", {str(value.values)[1:-1]})'
        if kind == "device":
            return f'must(ab.DeviceParse("{value}"))'
        if kind in ENUMS:
            return "ab." + camel(f"{kind}_{value}")
        text = quoted(value, "\\x%02x") if kind == "string" else repr(value).lower().replace("j", "i")
        return f"ab.{scalar_kind(value)}({text})" if kind == "scalar" else text


class OCaml(Language):
    def file(self, cases):
        bodies = (f'case "{name}" (fun () ->\n' + "\n".join(lines) + "\n());" for name, lines in cases)
        return "open Atenbind\nopen Show\n\nlet run () =\n" + "\n".join(bodies) + "\n()\n"

    def call(self, function, group, name, given):
        labelled, positional = [], []
        for item, value in given:
            if value is LEFT_OUT or (value is None and item["default"] is None):
                continue
            text = "None" if value is None else self.value(item, value)
            if value is not None and item["optional"] and item["default"] is not None:
                text = f"(Some {text})"
            has_label = function["operator"] and (item["keyword_only"] or item["kind"] != "tensor")
            if has_label or item["optional"] or item["has_default"]:
                labelled.append(f"~{item['name']}:{text}")
            else:
                positional.append(text)
        path = f"{group.title()}." if group else "Ops." if function["operator"] else ""
        return f"{path}{'create' if name == 'new' else name} {' '.join(labelled + (positional or ['()']))}"

    def statement(self, call, results, expression, shown):
        if call.stream:
            expression = f"with_stream {call.stream.name} (fun () -> {expression})"
        if not shown:
            return f"let {call.bind.replace(' ', ', ') or '_'} = {expression} in"
        names = [f"r{index}" for index in range(len(results))]
        parts = "; ".join(f"{self.printer(item)} {name}" for item, name in zip(results, names, strict=True))
        return f"let ({', '.join(names)}) = {expression} in show [{parts}];"

    def printer(self, item):
        kind = item["kind"]
        printer = f"(name {kind.capitalize()}.to_string)" if kind in (*ENUMS, "device") else kind
        printer = f"(option {printer})" if item["optional"] or item["holds_none"] else printer
        return f"(list {printer})" if item["list"] else printer

    def list(self, item, elements):
        return f"[{'; '.join(elements)}]"

    def element(self, item, value):
        return (
            "None" if value is None else ("Some %s" if item["holds_none"] else "%s") % self.single(item["kind"], value)
        )

    def single(self, kind, value):
        if isinstance(value, Var):
            return value.name
        if isinstance(value, T):
            values = "; ".join(f"{element}{'L' * (value.dtype == 'int64')}" for element in value.values)
            return f'(vector Bigarray.{value.dtype} "{value.device}" [|{values}|])'
        if kind == "device":
            return f'(Device.parse "{value}")'
        if kind in ENUMS:
            return ("[%s]" if kind == "event_flags" else "%s") % f"{kind.capitalize()}.{value.capitalize()}"
        if kind == "string":
            return quoted(value, "\\%03d")
        if isinstance(value, complex):
            return f"(Scalar.Complex {{ re = {value.real}; im = {value.imag} }})"
        is_wide = type(value) is int and kind in ("scalar", "uint64")
        text = f"({value % 2**64:#x}L)" if is_wide else f"({repr(value).lower()})"
        return f"(Scalar.{scalar_kind(value)} {text})" if kind == "scalar" else text


class Lua(Language):
    def file(self, cases):
        bodies = (f'case("{name}", function()\n' + "\n".join(lines) + "\nend)" for name, lines in cases)
        return 'local ab, ffi, case, show = require("atenbind"), require("ffi"), ...\n' + "\n".join(bodies) + "\n"

    def call(self, function, group, name, given):
        arguments = ("nil" if value is LEFT_OUT else self.value(item, value) for item, value in given)
        return f"ab.{function['name']}({', '.join(arguments)})"

    def statement(self, call, results, expression, shown):
        if call.stream:
            expression = f"ab.with_stream({call.stream.name}, function() return {expression} end)"
        if shown:
            return f"show({expression})"
        return f"local {call.bind.replace(' ', ', ')} = {expression}" if call.bind else expression

    def list(self, item, elements):
        return f"{{{', '.join(elements)}}}"

    def single(self, kind, value):
        if value is None or isinstance(value, Var):
            return value.name if value else "ab.none"
        if isinstance(value, T):
            return f'ab.tensor({{{str(value.values)[1:-1]}}}, nil, "{value.dtype}", "{value.device}")'
        if isinstance(value, str):
            return quoted(value, "\\%03d")
        if isinstance(value, complex):
            return f'ffi.new("complex", {value.real}, {value.imag})'
        suffix = {"Int": "LL", "Uint": "ULL"}.get(scalar_kind(value), "") if kind == "scalar" else ""
        return repr(value).lower() + suffix


def member(name):
    return camel(f"x{name}")[1:]


def utf16(text, escape):
    units = (int.from_bytes(pair) for pair in zip(*[iter(text.encode("utf-16-be"))] * 2, strict=True))
    return '"' + "".join((escape if unit < 128 else "\\u%04x") % unit for unit in units) + '"'


def in_call_order(given):
    """What must be given, and then what may be left out."""
    last = max((at for at, (item, _) in enumerate(given) if not (item["has_default"] or item["optional"])), default=-1)
    may_be_left_out = [item["has_default"] or at > last for at, (item, _) in enumerate(given)]
    return [[pair for pair, flag in zip(given, may_be_left_out, strict=True) if flag == side] for side in (False, True)]


class Java(Language):
    def file(self, cases):
        bodies = (f'runCase("{name}", () -> {{\n' + "\n".join(lines) + "\n});" for name, lines in cases)
        head = "import atenbind.*;\nimport java.util.*;\n\nclass Cases extends Main {\n"
        return head + "static void run() throws Exception {\n" + "\n".join(bodies) + "\n}\n}\n"

    def call(self, function, group, name, given):
        is_method = given and given[0][0]["kind"] == group and not given[0][0]["optional"]
        owner = self.value(*given.pop(0)) if is_method else camel(group) or ("Ops" if function["operator"] else "Torch")
        required, options = in_call_order(given)
        arguments = [self.value(*pair) for pair in required]
        chosen = [(item, value) for item, value in options if value is not LEFT_OUT]
        if len(options) > 3 and 0 < len(chosen) < len(options):
            is_factory = [item["name"] for item, _ in options] == ["dtype", "layout", "device", "pin_memory"]
            builder = "Factory" if is_factory else camel(function["name"].removeprefix("aten_"))
            setters = "".join(f".{member(item['name'])}({self.value(item, value)})" for item, value in chosen)
            arguments.append(f"new Options.{builder}(){setters}")
        else:
            assert options[: len(chosen)] == chosen
            arguments += [self.value(*pair) for pair in chosen]
        name = {"new": "create", "wait": "await", "default": "default_op"}.get(name, name)
        return f"{owner}.{member(name)}({', '.join(arguments)})"

    def statement(self, call, results, expression, shown):
        if call.stream:
            expression = f"Torch.withStream({call.stream.name}).call(() -> {expression})"
        if shown:
            return f"show({expression});" if results else f"{expression};"
        if " " in call.bind:
            parts = (f"var {name} = all.component{at}();" for at, name in enumerate(call.bind.split(), 1))
            return f"var all = {expression}; {' '.join(parts)}"
        return f"var {call.bind} = {expression};" if call.bind else f"{expression};"

    def list(self, item, elements):
        primitive = {"int": "long", "float": "double", "bool": "boolean"}.get(item["kind"])
        return f"new {primitive}[] {{{', '.join(elements)}}}" if primitive else f"Arrays.asList({', '.join(elements)})"

    def single(self, kind, value):
        if value is None or isinstance(value, Var):
            return value.name if value else "null"
        if isinstance(value, T):
            element, suffix = ("float", "f") if value.dtype == "float32" else ("long", "L")
            values = ", ".join(f"{number}{suffix}" for number in value.values)
            return f'on("{value.device}", Tensor.of(new {element}[] {{{values}}}))'
        if kind == "device":
            return f'Device.parse("{value}")'
        if kind in ENUMS:
            return f"{camel(kind)}.{value.upper()}"
        if kind == "string":
            return utf16(value, "\\%03o")
        special = {"Bool": "of({})", "Uint": "unsigned({:#x}L)", "Complex": "complex({0.real}, {0.imag})"}
        if kind == "scalar" and scalar_kind(value) in special:
            return f"Scalar.{special[scalar_kind(value)].format(value).lower()}"
        return repr(value).lower() + "L" * (type(value) is int)


class CSharp(Language):
    def __init__(self, manifest):
        super().__init__(manifest)
        self.enums = [enum for enum in manifest["enums"] if enum["name"] in (*ENUMS, "error_kind")]

    def file(self, cases):
        bodies = "\n".join(f'Case("{name}", () => {{\n' + "\n".join(lines) + "\n});" for name, lines in cases)
        members = ", ".join(
            f'[{self.member(enum["name"], each["name"])}] = "{each["name"]}"'
            for enum in self.enums
            for each in enum["members"]
        )
        table = f"static readonly Dictionary<Enum, string> Members = new() {{ {members} }};"
        run = f"static void RunCases() {{\n{bodies}\n}}"
        return f"using Atenbind;\n\nstatic partial class Program {{\n{table}\n{run}\n}}\n"

    def member(self, kind, name):
        return f"{camel(kind)}.{name.title().replace('_', '')}"

    def call(self, function, group, name, given):
        is_method = given and given[0][0]["kind"] == group and not given[0][0]["optional"]
        owner = "Torch" * (group == "stream") + camel(group) or ("Ops" if function["operator"] else "Torch")
        owner = self.value(*given.pop(0)) if is_method else owner
        if function["name"] == "tensor_grad":
            return f"{owner}.Grad"
        if function["name"] == "tensor_set_requires_grad":
            return f"{owner}.RequiresGrad = {self.value(*given[0])}"
        arguments = (
            f"{member(item['name']) + '_' * (item['name'] == 'out')}: {self.argument(item, value)}"
            for item, value in given
            if value is not LEFT_OUT
        )
        return f"{owner}.{camel('create' if name == 'new' else name)}({', '.join(arguments)})"

    def argument(self, item, value):
        is_absent = value is None and item["default"] is not None and item["kind"] == "scalar"
        return "Absent.Scalar" if is_absent else self.value(item, value)

    def statement(self, call, results, expression, shown):
        if call.stream:
            return f"using (Torch.WithStream({call.stream.name})) {expression};"
        if shown:
            return f"Show({expression});" if results else f"{expression};"
        names = ", ".join(f"@{name}" for name in call.bind.split())
        return f"var {f'({names})' if ',' in names else names} = {expression};" if names else f"{expression};"

    def list(self, item, elements):
        return f"[{', '.join(elements)}]"

    def single(self, kind, value):
        if value is None or isinstance(value, Var):
            return f"@{value.name}" if value else "null"
        if isinstance(value, T):
            values = ", ".join(f"{number}{'f' if value.dtype == 'float32' else 'L'}" for number in value.values)
            return f'Vector("{value.device}", {values})'
        if kind == "device":
            return f'Device.Parse("{value}")'
        if kind in ENUMS:
            return self.member(kind, value)
        if isinstance(value, complex):
            return f"new System.Numerics.Complex({value.real}, {value.imag})"
        return utf16(value, "\\u%04x") if kind == "string" else repr(value).lower()
