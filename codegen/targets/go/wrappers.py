"""The functions and methods of the safe package."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

from atenbind.codegen.abi.functions import Function, Item
from atenbind.codegen.abi.lowering import Role
from atenbind.codegen.abi.model import ClosureType
from atenbind.codegen.abi.names import Namer
from atenbind.codegen.targets.go.names import RESERVED, exported, function_name, runtime_methods, wrapper_name
from atenbind.codegen.targets.go.values import (
    argument_type,
    from_c,
    function_type,
    go_type,
    has_nil,
    is_one_tensor,
    literal,
    make_room,
    room_name,
    take_result,
    to_c,
)
from atenbind.codegen.targets.methods import Method, Shortcut, shortcuts, tensor_methods
from atenbind.codegen.targets.options import SUFFIX, Options, own_options
from atenbind.codegen.targets.packages import argument_names, remarks, snake


@dataclass(frozen=True, slots=True)
class Wrapper:
    name: str
    doc: str
    signature: str
    body: list[str]
    notes: str = ""


@dataclass(frozen=True, slots=True)
class Struct:
    """`fields` has the name, the type and the default of each."""

    name: str
    of: str
    fields: list[tuple[str, str, str]]


@dataclass(frozen=True, slots=True)
class _Sugar:
    """A method that gives a shortcut's result to the function `finish`."""

    shortcut: str
    signature: str
    finish: str
    doc: str


_SUGAR = {
    "to": _Sugar("to", "(device Device) *Tensor", "chained", "gives the tensor on that device, copied if need be."),
    "float64": _Sugar("item", "() (float64, error)", "asFloat64", "is the value of a tensor of one element."),
    "int64": _Sugar("item", "() (int64, error)", "asInt64", "is the value of a tensor of one element, if it is whole."),
}


def flat_function(function: Function) -> Wrapper:
    own = own_options(function)
    options = own.items if own else ()
    names = argument_names(function, RESERVED | {"options"} if options else RESERVED)
    names |= {item.name: f"options.{exported(item.name)}" for item in options}
    body = [f'inCall := call{{operator: "{function.label}"}}']
    values: dict[str, str] = {}
    for item in function.arguments:
        passed = to_c(item, names[item.name], body)
        values.update(zip((parameter.name for parameter in item.parameters), passed, strict=True))
    results = function.new_results
    for parameter in function.parameters:
        if parameter.role in (Role.RESULT, Role.RESULT_LENGTH):
            values[parameter.name] = make_room(parameter, results, body) if results else "nil"
    suffix = "_weighed" * is_one_tensor(results)
    call = f"raw.{function_name(function)}{suffix}({', '.join(function.in_c_order(values))})"
    body = _checked_call(call, results, body) if function.can_fail else _direct_call(call, results, body)

    declared = [f"{names[item.name]} {argument_type(item)}" for item in function.arguments if item not in options]
    declared += [f"options {own.name}"] if own else []
    receiver = f"({declared.pop(0)}) " if function.is_method else ""
    name = wrapper_name(function)
    returns = f" ({''.join(f'_ {go_type(item)}, ' for item in results)}err error)"
    if not function.can_fail:
        returns = "".join(f" {go_type(item)}" for item in results)
    doc = f"calls {function.doc}" if function.stub else f"calls {function.symbol}. {function.doc}"
    return Wrapper(name, doc, f"func {receiver}{name}({', '.join(declared)}){returns}", body, remarks(function))


def struct(options: Options) -> Struct:
    names = _field_names(options)
    fields = [(names[item.name], _field_type(options, item), _shown_default(item)) for item in options.items]
    return Struct(options.name, options.of, fields)


def named_form(function: Function, options: Options) -> Wrapper:
    """The second spelling of a flat function, or of a method of the runtime."""
    names = argument_names(function, RESERVED | {"options"})
    declared = [f"{names[item.name]} {argument_type(item)}" for item in function.arguments if item not in options.items]
    fields = _field_names(options)
    passed = [
        _from_field(item, f"options.{fields[item.name]}") if item in options.items else names[item.name]
        for item in function.arguments
    ]
    first, receiver, on = wrapper_name(function), "", ""
    if function.is_method:
        receiver, on = f"({declared.pop(0)}) ", f"{passed.pop(0)}."
    signature = f"func {receiver}{first}With({', '.join([*declared, f'options {options.name}'])})"
    types = [*map(go_type, function.new_results), *["error"] * function.can_fail]
    returns = f" ({', '.join(types)})" if len(types) > 1 else "".join(f" {type_}" for type_ in types)
    body = [f"{'return ' * bool(types)}{on}{first}({', '.join(passed)})"]
    return Wrapper(f"{first}With", f"is {first} with named options.", signature + returns, body)


def _field_names(options: Options) -> dict[str, str]:
    namer = Namer(frozenset())
    return {item.name: namer.claim(exported(item.name.lower())) for item in options.items}


def _is_zero_by_default(item: Item) -> bool:
    return not (item.optional or has_nil(item)) and literal(item.fallback, item.kind) in ("false", "0", "0.0", '""')


def _field_type(options: Options, item: Item) -> str:
    """A field is a pointer only where Go's zero value is not its default."""
    if options.is_first_spelling:
        return argument_type(item)
    return go_type(item) if item.optional or _is_zero_by_default(item) else argument_type(item)


def _from_field(item: Item, field: str) -> str:
    if item.optional and item.fallback is not None:
        return f"unlessNil({field} == nil, &{field})"
    return f"&{field}" if _is_zero_by_default(item) else field


def _shown_default(item: Item) -> str:
    return "None" if item.fallback is None else literal(item.fallback, item.kind)


def closure_constructor(closure: ClosureType) -> Wrapper:
    name = exported(f"new_{closure.name}")
    arguments = [f"argument{at}" for at in range(len(closure.arguments))]
    results = [f"result{at}" for at in range(len(closure.results))]
    steps = [(arguments, f"{wrapper_name(closure.reader)}(current)")] if closure.reader else []
    last = f"function({', '.join(arguments)})"
    if closure.writer:
        steps.append((results, last))
        last = f"{wrapper_name(closure.writer)}(current, {', '.join(results)})"
    body = ["return NewClosure(func(current *Call) error {"]
    for names, call in steps:
        body += [f"\t{', '.join(names)}, err := {call}", "\tif err != nil {", "\t\treturn err", "\t}"]
    signature = f"func {name}(function {function_type(closure)}) (*Closure, error)"
    return Wrapper(name, f"makes a closure. {closure.doc}", signature, [*body, f"\treturn {last}", "})"])


def _checked_call(call: str, results: tuple[Item, ...], before: list[str]) -> list[str]:
    outcome = "inCall.Weighed" if is_one_tensor(results) else "inCall.Failure"
    body = [*before, "if inCall.refusal == nil {", f"\t{outcome} = {call}", "}"]
    if not results:
        return [*body, "return inCall.finish()"]
    settled = f"{room_name(results[0].parameters[0])}.asTensor(inCall.Bytes)"
    taken = [settled] if is_one_tensor(results) else map(take_result, results)
    return [*body, "if err = inCall.finish(); err != nil {", "\treturn", "}", f"return {', '.join(taken)}, nil"]


def _direct_call(call: str, results: tuple[Item, ...], before: list[str]) -> list[str]:
    """A function that cannot fail takes a closed handle as a nil one."""
    body = [*before, "defer inCall.finish()"] if len(before) > 1 else []
    return [*body, f"return {from_c(results[0], call)}" if results else call]


def methods(operators: list[Function], spellings: Mapping[str, Options]) -> list[Wrapper]:
    own = set(map(snake, runtime_methods()))
    wanted = [method for method in tensor_methods(operators, {*own, *_SUGAR}) if method.receiver]
    taken, found = own | {method.name for method in wanted}, shortcuts(operators)
    wrappers = []
    for method in wanted:
        wrappers.append(_method(method, None))
        if method.function.name in spellings and method.name + SUFFIX not in taken:
            wrappers.append(_method(method, spellings[method.function.name]))
    return wrappers + [_sugar(name, found[sugar.shortcut]) for name, sugar in _SUGAR.items() if sugar.shortcut in found]


def _method(method: Method, options: Options | None) -> Wrapper:
    function, suffix = method.function, "With" if options else ""
    names = argument_names(function, RESERVED | ({"chained", "options"} if options else {"chained"}))
    items = [item for item in function.arguments if not (options and item in options.items)]
    declared = {item.name: f"{names[item.name]} {argument_type(item)}" for item in items}
    receiver = declared.pop((method.receiver or items[0]).name)
    parameters, passed = list(declared.values()), [names[item.name] for item in items]
    if options:
        parameters.append(f"options {options.name}")
        passed.append("options")
    name, call = exported(method.name) + suffix, f"{function_name(function)}{suffix}({', '.join(passed)})"
    results = function.new_results
    returns = f"({', '.join(map(go_type, results))}, error)" if results else "error"
    if is_one_tensor(results):
        returns, call = "*Tensor", f"chained({call})"
    signature = f"func ({receiver}) {name}({', '.join(parameters)}) {returns}"
    return Wrapper(name, f"calls {function.doc}", signature, [f"return {call}"], remarks(function))


def _sugar(name: str, shortcut: Shortcut) -> Wrapper:
    sugar, given = _SUGAR[name], ["self", *(f"&{argument}" for argument in shortcut.given[1:])]
    call = f"{function_name(shortcut.function)}({', '.join(shortcut.arguments(given, 'nil'))})"
    signature = f"func (self *Tensor) {exported(name)}{sugar.signature}"
    return Wrapper(exported(name), sugar.doc, signature, [f"return {sugar.finish}({call})"])
