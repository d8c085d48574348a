"""The safe functions and methods, and the structs of their options."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache

from atenbind.codegen.abi.api import runtime_api
from atenbind.codegen.abi.functions import Function, Item
from atenbind.codegen.abi.lowering import Role
from atenbind.codegen.abi.model import ClosureType
from atenbind.codegen.abi.names import Namer
from atenbind.codegen.reference import notes
from atenbind.codegen.targets.methods import Method, Shortcut, tensor_methods
from atenbind.codegen.targets.options import SUFFIX, Options, own_options, second_spellings
from atenbind.codegen.targets.packages import (
    argument_names,
    internal_functions,
    safe_functions,
)
from atenbind.codegen.targets.rust.turns import take_turn
from atenbind.codegen.targets.rust.values import (
    KEYWORDS,
    argument_type,
    as_tuple,
    function_type,
    literal,
    rust_type,
    take_result,
    to_c,
)

# The methods that runtime/languages/rust gives a tensor, and which no operator may take. A test compares the two.
HAND_WRITTEN_METHODS = """
    assign copy_out from_bytes from_slice i is_defined on_gradient per_dimension shape strides to_bytes to_vec undefined
"""
# The trait and the method of each operator, by its shortcut.
_BINARY = {
    "add": ("Add", "add"),
    "sub": ("Sub", "sub"),
    "mul": ("Mul", "mul"),
    "div": ("Div", "div"),
    "rem": ("Rem", "rem"),
    "and": ("BitAnd", "bitand"),
    "or": ("BitOr", "bitor"),
    "xor": ("BitXor", "bitxor"),
}
# The macro of src/sugar.rs that spells each shortcut, and what it is given first.
SUGAR = {name: ("binary", f"{trait}, {method}, ") for name, (trait, method) in _BINARY.items()} | {
    "neg": ("unary", "Neg, neg, "),
    "not": ("unary", "Not, not, "),
    "clone": ("cloning", ""),
    "item": ("numbers", ""),
    "to": ("moving", ""),
}


@dataclass(frozen=True, slots=True)
class Wrapper:
    doc: str
    signature: str
    body: list[str]
    notes: str = ""


@dataclass(frozen=True, slots=True)
class Field:
    """Its setter takes a `value` of the type `given`, and assigns the expression `stored`."""

    name: str
    type: str
    default: str
    given: str
    stored: str


@dataclass(frozen=True, slots=True)
class Struct:
    name: str
    of: str
    lifetime: str
    derives: str
    fields: list[Field]


def flat_function(function: Function) -> Wrapper:
    own = own_options(function)
    options = own.items if own else ()
    names = argument_names(function, KEYWORDS | {"_turn"} | ({"options"} if options else set()))
    declared = [f"{names[item.name]}: {argument_type(item)}" for item in function.arguments if item not in options]
    declared += [f"options: {own.name}"] if own else []
    if function.is_method:
        names[function.arguments[0].name] = "self"
        declared[0] = "&self" if function.group in runtime_api().handles else "self"
    conversions: list[str] = []
    values: dict[str, str] = {}
    for item in function.arguments:
        name = f"options.{names[item.name]}" if item in options else names[item.name]
        converted, passed = to_c(function, replace(item, default=None) if item in options else item, name)
        conversions += [f"let {name} = {converted};"] * (converted != name)
        values.update(zip((parameter.name for parameter in item.parameters), passed, strict=True))

    namer = Namer({*KEYWORDS, *names.values()})
    rooms: list[str] = []
    locals_: dict[str, str] = {}
    results = function.new_results
    for parameter in function.parameters:
        if parameter.role not in (Role.RESULT, Role.RESULT_LENGTH):
            continue
        if not results:
            values[parameter.name] = "std::ptr::null_mut()"
            continue
        name = locals_[parameter.name] = namer.claim(parameter.name)
        slots = sum(item.slot is not None and item.parameters[0] == parameter for item in results)
        rooms.append(f"let mut {name} = " + (f"[std::ptr::null_mut(); {slots}];" if slots else "std::mem::zeroed();"))
        values[parameter.name] = f"{name}.as_mut_ptr()" if slots else f"&mut {name}"

    call = f"sys::{function.symbol}({', '.join(function.in_c_order(values))})"
    returns = _returns(function)
    if function.can_fail:
        inner = [*rooms, *_checked(call, results, locals_)]
        body = [*take_turn(function, names), *conversions, "unsafe {", *(f"    {line}" for line in inner), "}"]
    else:
        taken = [f"convert::copy_text({call})" if item.lent else f"FromC::from_c({call})" for item in results]
        checked = [line.replace("?;", '.expect("no NUL in a string");') for line in conversions]
        body = [*checked, f"unsafe {{ {taken[0] if taken else call} }}"]
    public = "pub" if function.is_safe else "pub(crate)"
    return Wrapper(
        _doc(function), f"{public} fn {_own_name(function)}({', '.join(declared)}){returns}", body, _notes(function)
    )


def _checked(call: str, results: tuple[Item, ...], locals_: dict[str, str]) -> list[str]:
    """The usual results get no `?`, whose expansion is much of what the compiler has to check in a wrapper."""
    if not results:
        return [f"convert::check({call})"]
    if len(results) == 1 and results[0].slot is not None and not results[0].optional:
        return [f"convert::one_tensor({call}, {locals_[results[0].parameters[0].name]})"]
    return [f"convert::check({call})?;", f"Ok({as_tuple([take_result(item, locals_) for item in results])})"]


def _own_name(function: Function) -> str:
    return function.local_name + "_" * (function.local_name in KEYWORDS)


def _doc(function: Function) -> str:
    return f"`{function.doc}`" if function.stub else function.doc


def _notes(function: Function) -> str:
    if not function.stub:
        return ""
    known = notes(function.stub)
    # Markdown would take a list's brackets for a link.
    return str(known._replace(defaults=known.defaults.replace("[", "\\["), page=known.page and f"<{known.page}>"))


def _returns(function: Function) -> str:
    types = [rust_type(item, owned=True) for item in function.new_results]
    return f" -> Result<{as_tuple(types)}>" if function.can_fail else "".join(f" -> {type_}" for type_ in types)


def closure_constructor(closure: ClosureType) -> Wrapper:
    """The function of `Closure` that makes one of this type."""
    arguments = {f"argument{at}": item for at, item in enumerate(closure.arguments)}
    results = {f"result{at}": item for at, item in enumerate(closure.results)}
    lines = [f"let {as_tuple(list(arguments))} = {closure.reader.name}(call)?;"] if closure.reader else []
    call = f"function({', '.join(name if item.is_list else _lent(item, name) for name, item in arguments.items())})"
    if closure.writer:
        lent = ", ".join(_lent(item, name) for name, item in results.items())
        lines += [f"let {as_tuple(list(results))} = {call}?;"]
        call = f"{closure.writer.name}(call, {lent})"
    body = [
        f"Self::new(move |{'call' if closure.functions else '_'}| {{",
        *(f"    {line}" for line in (*lines, call)),
        "})",
    ]
    return Wrapper(closure.doc, f"pub fn {closure.name}(mut function: {function_type(closure)}) -> Result<Self>", body)


def _lent(item: Item, name: str) -> str:
    """An owned value, as a wrapper takes it."""
    is_borrowed = item.kind in ("tensor", "string")
    if item.is_list and is_borrowed:
        each = ".map(Option::as_ref)" if item.holds_none else ".map(String::as_str)" * (item.kind == "string")
        return f"&{name}.iter(){each}.collect::<Vec<_>>()"
    return f"{name}.as_ref()" if item.optional else "&" * (is_borrowed or item.is_list) + name


def both_spellings(function: Function, spellings: Mapping[str, Options]) -> list[Wrapper]:
    first = flat_function(function)
    if function.name not in spellings:
        return [first]
    receiver = function.arguments[0] if function.is_method else None
    owner = "Self::" * (function.group in {*runtime_api().handles, *runtime_api().enums})
    return [first, _named_form(function, spellings[function.name], function.local_name, owner, receiver)]


def _named_form(function: Function, options: Options, name: str, owner: str, receiver: Item | None) -> Wrapper:
    """The second spelling `name`, which calls the function's first one in the module or type `owner`."""
    names, fields = argument_names(function, KEYWORDS | {"options"}), _field_names(options)
    declared = [] if receiver is None else ["&self" if receiver.kind in runtime_api().handles else "self"]
    passed = []
    for item in function.arguments:
        if item in options.items:
            field = f"options.{fields[item.name]}"
            passed.append(field if item.fallback is None else f"Some({field})")
        elif item is receiver:
            passed.append("self")
        else:
            declared.append(f"{names[item.name]}: {argument_type(item)}")
            passed.append(names[item.name])
    signature = f"pub fn {name}{SUFFIX}({', '.join([*declared, f'options: {options.name}'])}){_returns(function)}"
    return Wrapper(_doc(function), signature, [f"{owner}{_own_name(function)}({', '.join(passed)})"])


def struct(options: Options) -> Struct:
    names = _field_names(options)
    fields = [_field(item, names[item.name]) for item in options.items]
    lifetime = "<'a>" * any("&" in field.type for field in fields)
    derives = "Clone, Copy, Debug" + ", PartialEq" * options.is_first_spelling
    return Struct(options.name, options.of, lifetime, derives, fields)


def _field_names(options: Options) -> dict[str, str]:
    # A setter with one of these names would hide the trait's method.
    namer = Namer(KEYWORDS | {"clone", "default"})
    return {item.name: namer.claim(item.name.lower()) for item in options.items}


def _field(item: Item, name: str) -> Field:
    type_, given = (rust_type(each, owned=False).replace("&", "&'a ") for each in (item, replace(item, optional=False)))
    default, stored = literal(item.fallback, item.kind), "value"
    if given == "Scalar":
        given, stored = "impl Into<Scalar>", "value.into()"
    if item.optional:
        default, stored = default if item.fallback is None else f"Some({default})", f"Some({stored})"
    return Field(name, type_, default, given, stored)


def operator_methods(operators: list[Function], spellings: Mapping[str, Options]) -> list[Wrapper]:
    methods = tensor_methods(operators, _taken())
    names = {*_taken(), *(method.name for method in methods)}
    wrappers = []
    for method in methods:
        wrappers.append(_method(method))
        options = spellings.get(method.function.name)
        if options and method.name + SUFFIX not in names:
            wrappers.append(_named_form(method.function, options, method.name, "ops::", method.receiver))
    return wrappers


@cache
def _taken() -> frozenset[str]:
    """The names of a tensor's methods that no operator may have."""
    own = [function for function in safe_functions() + internal_functions() if function.group == "tensor"]
    names = [function.local_name for function in own]
    names += [function.local_name + SUFFIX for function in own if second_spellings([function])]
    return frozenset((*KEYWORDS, *HAND_WRITTEN_METHODS.split(), "clone", "to", "as_raw", "from_raw", *names))


def _method(method: Method) -> Wrapper:
    """Unlike the flat function, it takes a bare value too where a number or an enum may be None."""
    function = method.function
    names = argument_names(function, KEYWORDS)
    declared, passed = ["&self"] * bool(method.receiver), []
    for item in function.arguments:
        name, type_ = names[item.name], argument_type(item)
        if item is method.receiver:
            passed.append("self")
        elif type_ == "Option<Scalar>":
            declared.append(f"{name}: impl OptionalScalar")
            passed.append(f"{name}.into_option()")
        elif re.fullmatch(r"Option<\w+>", type_):
            declared.append(f"{name}: impl Into<{type_}>")
            passed.append(f"{name}.into()")
        else:
            declared.append(f"{name}: {type_}")
            passed.append(name)
    signature = f"pub fn {method.name}({', '.join(declared)}){_returns(function)}"
    return Wrapper(_doc(function), signature, [f"ops::{function.name}({', '.join(passed)})"], _notes(function))


def sugar_line(name: str, shortcut: Shortcut) -> str:
    macro, leading = SUGAR[name]
    names = ["left", "right"][: len(shortcut.given)]
    call = f"ops::{shortcut.function.name}({', '.join(shortcut.arguments(names, 'None'))})"
    return f"{macro}!({leading}|{', '.join(names)}| {call});"
