"""A cargo package: `sys` mirrors the headers, and the rest is safe."""

from __future__ import annotations

import re
from collections.abc import Mapping, Set
from dataclasses import dataclass, replace

from atenbind.codegen.abi.api import runtime_api
from atenbind.codegen.abi.forms import forms
from atenbind.codegen.abi.functions import Function, Item, by_group, from_stub, operator_functions, runtime_functions
from atenbind.codegen.abi.lowering import Bindings, CType, Parameter, Role, Stub
from atenbind.codegen.abi.model import ClosureType
from atenbind.codegen.abi.names import Namer
from atenbind.codegen.rendering import Renderer
from atenbind.codegen.schema.model import Constant, Value
from atenbind.codegen.targets.methods import Method, Shortcut, shortcuts, tensor_methods
from atenbind.codegen.targets.options import SUFFIX, Options, distinct, own_options, second_spellings
from atenbind.codegen.targets.packages import (
    argument_names,
    device_number,
    fixed_files,
    internal_functions,
    library_fills_default,
    safe_enums,
    safe_functions,
    title,
    types_with,
)

_WORDS = """
    _ Self abstract as async await become box break const continue crate do dyn else enum extern false final fn for gen
    if impl in let loop macro match mod move mut override priv pub ref return self static struct super trait true try
    type typeof unsafe unsized use virtual where while yield
"""
_KEYWORDS = frozenset(_WORDS.split())
# The methods that runtime/languages/rust gives a tensor, and which no operator may take. A test compares the two.
HAND_WRITTEN_METHODS = """
    assign copy_out from_bytes from_slice i is_defined on_gradient per_dimension shape strides to_bytes to_vec undefined
"""
_C_TYPES = {
    "char": "c_char",
    "double": "f64",
    "int": "c_int",
    "int64_t": "i64",
    "size_t": "usize",
    "uint64_t": "u64",
    "void": "c_void",
}
_NUMBERS = {"bool": "bool", "float": "f64", "int": "i64", "int32": "i32", "size": "usize", "uint64": "u64"}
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
_SUGAR = {name: ("binary", f"{trait}, {method}, ") for name, (trait, method) in _BINARY.items()} | {
    "neg": ("unary", "Neg, neg, "),
    "not": ("unary", "Not, not, "),
    "clone": ("cloning", ""),
    "item": ("numbers", ""),
    "to": ("moving", ""),
}

# What only sets elements of its argument, beside the pointwise operators. Any other write may restructure it.
_FILLING = """
    aten::copy_ aten::fill_ aten::zero_ aten::masked_fill_ aten::index_put_ aten::index_copy_ aten::index_add_
    aten::index_fill_ aten::scatter_ aten::scatter_add_ aten::normal_ aten::uniform_ ab_tensor_set_item
    ab_tensor_fill_item
"""
_FILLS = frozenset(_FILLING.split())
# The arguments that a function changes, where no schema says so.
_ALSO_WRITTEN = {
    "aten::_lazy_clone": "self",
    "ab_autograd_function": "dirty",
    **{function.symbol: "tensor" for function in runtime_functions() if function.group == "init"},
    "ab_layer_set_parameter": "parameter",
    "ab_tensor_fill_item": "self",
    "ab_tensor_register_hook": "self",
    "ab_tensor_remove_hook": "self",
    "ab_tensor_set_item": "self",
    "ab_tensor_set_requires_grad": "self",
}


@dataclass(frozen=True, slots=True)
class _Wrapper:
    doc: str
    signature: str
    body: list[str]


@dataclass(frozen=True, slots=True)
class _Field:
    """Its setter takes a `value` of the type `given`, and assigns the expression `stored`."""

    name: str
    type: str
    default: str
    given: str
    stored: str


@dataclass(frozen=True, slots=True)
class _Struct:
    name: str
    of: str
    lifetime: str
    derives: str
    fields: list[_Field]


def render(bindings: Bindings) -> dict[str, str]:
    renderer = Renderer("rust", {"c_parameters": _c_parameters, "c_returns": _c_returns, "type_name": title})
    api, operators, fixed = runtime_api(), operator_functions(bindings), fixed_files("rust")
    fixed["build.rs"] = fixed["build.rs"].replace('&str = "atenbind"', f'&str = "{bindings.package.library}"')
    groups = by_group(safe_functions() + internal_functions())
    types = {*api.handles, *api.enums}
    spellings = second_spellings([*safe_functions(), *operators], set(map(title, types)))
    wrappers = {
        group: [each for function in functions for each in _spellings(function, spellings)]
        for group, functions in groups.items()
    }
    wrappers["closure"] = [*wrappers.get("closure", ()), *map(_constructor, api.closures.values())]
    by_hand = HAND_WRITTEN_METHODS.split()
    taken = {*_KEYWORDS, *by_hand, "clone", "to", "as_raw", "from_raw", *(f.local_name for f in groups["tensor"])}
    taken |= {function.local_name + SUFFIX for function in groups["tensor"] if function.name in spellings}
    printable = types_with("to_string")
    values: dict[str, dict[str, object]] = {
        "Cargo.toml": {"package": bindings.package},
        "src/forms.rs": {"package": bindings.package, "forms": forms(bindings.stubs)},
        "src/sys.rs": {"functions": (*runtime_functions(), *operators)},
        "src/types.rs": {
            "enums": safe_enums(),
            "flags": [enum.name for enum in safe_enums() if enum.is_flags],
            # An enum gets no Display: on a reference, its `to_string` would hide the one that returns a Result.
            "printable_handles": [name for name in api.safe_handles if name in printable],
            "opaque_handles": [name for name in api.safe_handles if name not in printable],
        },
        "src/runtime.rs": {
            "functions": wrappers[""],
            "methods": {group: functions for group, functions in wrappers.items() if group in types},
            "modules": {group: functions for group, functions in wrappers.items() if group and group not in types},
        },
        "src/ops.rs": {"functions": [each for function in operators for each in _spellings(function, spellings)]},
        "src/options.rs": {
            "structs": list(map(_struct, distinct([*map(own_options, safe_functions()), *spellings.values()])))
        },
        "src/methods.rs": {
            "functions": _methods(operators, taken, spellings),
            "sugar": [_sugar(name, shortcut) for name, shortcut in shortcuts(operators).items() if name in _SUGAR],
        },
    }
    return fixed | {path: renderer.render(f"{path}.j2", api=api, **given) for path, given in values.items()}


def signature(stub: Stub) -> str:
    return _wrapper(from_stub(stub)).signature


def _c_type(type_: CType) -> str:
    return ("*const " if type_.const else "*mut ") * type_.pointers + _C_TYPES.get(type_.base, type_.base)


def _c_parameters(parameters: tuple[Parameter, ...]) -> list[str]:
    namer = Namer(_KEYWORDS)
    return [f"{namer.claim(parameter.name.lower())}: {_c_type(parameter.type)}" for parameter in parameters]


def _c_returns(type_: CType) -> str:
    return "" if type_ == CType("void") else f" -> {_c_type(type_)}"


def _struct(options: Options) -> _Struct:
    names = _field_names(options)
    fields = [_field(item, names[item.name]) for item in options.items]
    lifetime = "<'a>" * any("&" in field.type for field in fields)
    derives = "Clone, Copy, Debug" + ", PartialEq" * options.is_first_spelling
    return _Struct(options.name, options.of, lifetime, derives, fields)


def _field_names(options: Options) -> dict[str, str]:
    # A setter with one of these names would hide the trait's method.
    namer = Namer(_KEYWORDS | {"clone", "default"})
    return {item.name: namer.claim(item.name.lower()) for item in options.items}


def _field(item: Item, name: str) -> _Field:
    type_, given = (_type(each, owned=False).replace("&", "&'a ") for each in (item, replace(item, optional=False)))
    default, stored = _literal(item.fallback, item.kind), "value"
    if given == "Scalar":
        given, stored = "impl Into<Scalar>", "value.into()"
    if item.optional:
        default, stored = default if item.fallback is None else f"Some({default})", f"Some({stored})"
    return _Field(name, type_, default, given, stored)


def _spellings(function: Function, spellings: Mapping[str, Options]) -> list[_Wrapper]:
    first = _wrapper(function)
    if function.name not in spellings:
        return [first]
    receiver = function.arguments[0] if function.is_method else None
    owner = "Self::" * (function.group in {*runtime_api().handles, *runtime_api().enums})
    return [first, _named_form(function, spellings[function.name], function.local_name, owner, receiver)]


def _named_form(function: Function, options: Options, name: str, owner: str, receiver: Item | None) -> _Wrapper:
    """The second spelling `name`, which calls the function's first one in the module or type `owner`."""
    names, fields = argument_names(function, _KEYWORDS | {"options"}), _field_names(options)
    declared = [] if receiver is None else ["&self" if receiver.kind in runtime_api().handles else "self"]
    passed = []
    for item in function.arguments:
        if item in options.items:
            field = f"options.{fields[item.name]}"
            passed.append(field if item.fallback is None else f"Some({field})")
        elif item is receiver:
            passed.append("self")
        else:
            declared.append(f"{names[item.name]}: {_argument_type(item)}")
            passed.append(names[item.name])
    signature = f"pub fn {name}{SUFFIX}({', '.join([*declared, f'options: {options.name}'])}){_returns(function)}"
    return _Wrapper(_doc(function), signature, [f"{owner}{_own_name(function)}({', '.join(passed)})"])


def _own_name(function: Function) -> str:
    return function.local_name + "_" * (function.local_name in _KEYWORDS)


def _wrapper(function: Function) -> _Wrapper:
    own = own_options(function)
    options = own.items if own else ()
    names = argument_names(function, _KEYWORDS | {"_turn"} | ({"options"} if options else set()))
    declared = [f"{names[item.name]}: {_argument_type(item)}" for item in function.arguments if item not in options]
    declared += [f"options: {own.name}"] if own else []
    if function.is_method:
        names[function.arguments[0].name] = "self"
        declared[0] = "&self" if function.group in runtime_api().handles else "self"
    conversions: list[str] = []
    values: dict[str, str] = {}
    for item in function.arguments:
        name = f"options.{names[item.name]}" if item in options else names[item.name]
        converted, passed = _argument(function, replace(item, default=None) if item in options else item, name)
        conversions += [f"let {name} = {converted};"] * (converted != name)
        values.update(zip((parameter.name for parameter in item.parameters), passed, strict=True))

    namer = Namer({*_KEYWORDS, *names.values()})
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
        body = [*_turn(function, names), *conversions, "unsafe {", *(f"    {line}" for line in inner), "}"]
    else:
        taken = [f"convert::copy_text({call})" if item.lent else f"FromC::from_c({call})" for item in results]
        checked = [line.replace("?;", '.expect("no NUL in a string");') for line in conversions]
        body = [*checked, f"unsafe {{ {taken[0] if taken else call} }}"]
    public = "pub" if function.is_safe else "pub(crate)"
    return _Wrapper(_doc(function), f"{public} fn {_own_name(function)}({', '.join(declared)}){returns}", body)


def _checked(call: str, results: tuple[Item, ...], locals_: dict[str, str]) -> list[str]:
    """The usual results get no `?`, whose expansion is much of what the compiler has to check in a wrapper."""
    if not results:
        return [f"convert::check({call})"]
    if len(results) == 1 and results[0].slot is not None and not results[0].optional:
        return [f"convert::one_tensor({call}, {locals_[results[0].parameters[0].name]})"]
    return [f"convert::check({call})?;", f"Ok({_tuple([_result(item, locals_) for item in results])})"]


def _constructor(closure: ClosureType) -> _Wrapper:
    """The function of `Closure` that makes one of this type."""
    arguments = {f"argument{at}": item for at, item in enumerate(closure.arguments)}
    results = {f"result{at}": item for at, item in enumerate(closure.results)}
    lines = [f"let {_tuple(list(arguments))} = {closure.reader.name}(call)?;"] if closure.reader else []
    call = f"function({', '.join(name if item.is_list else _lent(item, name) for name, item in arguments.items())})"
    if closure.writer:
        lent = ", ".join(_lent(item, name) for name, item in results.items())
        lines += [f"let {_tuple(list(results))} = {call}?;"]
        call = f"{closure.writer.name}(call, {lent})"
    body = [
        f"Self::new(move |{'call' if closure.functions else '_'}| {{",
        *(f"    {line}" for line in (*lines, call)),
        "})",
    ]
    return _Wrapper(
        closure.doc, f"pub fn {closure.name}(mut function: {_function_type(closure)}) -> Result<Self>", body
    )


def _function_type(closure: ClosureType) -> str:
    """The function owns the lists that it is given, and borrows a lone tensor or string."""
    arguments = ", ".join(_type(item, owned=item.is_list) for item in closure.arguments)
    results = _tuple([_type(item, owned=True) for item in closure.results])
    return f"impl FnMut({arguments}) -> Result<{results}> + Send + 'static"


def _lent(item: Item, name: str) -> str:
    """An owned value, as a wrapper takes it."""
    is_borrowed = item.kind in ("tensor", "string")
    if item.is_list and is_borrowed:
        each = ".map(Option::as_ref)" if item.holds_none else ".map(String::as_str)" * (item.kind == "string")
        return f"&{name}.iter(){each}.collect::<Vec<_>>()"
    return f"{name}.as_ref()" if item.optional else "&" * (is_borrowed or item.is_list) + name


def _turn(function: Function, names: dict[str, str]) -> list[str]:
    """The statement that takes the lock of src/turns.rs, for a function that can reach a tensor."""
    label, name = f'"{function.label}"', function.label.partition(".")[0]
    tensors = [item for item in function.arguments if item.kind == "tensor"]
    written = [item for item in tensors if item.mutable or item.name == _ALSO_WRITTEN.get(name)]

    def listed(items: list[Item]) -> str:
        return f"&[{', '.join(f'&{names[item.name]}' for item in items)}]"

    stub = function.stub
    has_out = stub and any(argument.is_out for argument in stub.schema.arguments)
    if name in ("aten::set", "aten::set_", "ab_layer_to", "ab_layer_load_state_dict", "ab_layer_load_matching"):
        turn = f"exclusive({label})"
    elif written and not has_out and (name in _FILLS or (stub and "pointwise" in stub.operator.tags)):
        turn = f"fill({label}, {listed(written)}, {listed(tensors)})"
    elif written:
        turn = f"restructure({label}, {listed(written)})"
    elif stub or any(item.kind in runtime_api().handles for item in function.arguments):
        turn = f"read({label})"
    else:
        return []
    return [f"let _turn = match turns::{turn} {{ Ok(turn) => turn, Err(error) => return Err(error) }};"]


def _doc(function: Function) -> str:
    return f"`{function.doc}`" if function.stub else function.doc


def _returns(function: Function) -> str:
    types = [_type(item, owned=True) for item in function.new_results]
    return f" -> Result<{_tuple(types)}>" if function.can_fail else "".join(f" -> {type_}" for type_ in types)


def _methods(operators: list[Function], taken: Set[str], spellings: Mapping[str, Options]) -> list[_Wrapper]:
    methods = tensor_methods(operators, taken)
    names = {*taken, *(method.name for method in methods)}
    wrappers = []
    for method in methods:
        wrappers.append(_method(method))
        options = spellings.get(method.function.name)
        if options and method.name + SUFFIX not in names:
            wrappers.append(_named_form(method.function, options, method.name, "ops::", method.receiver))
    return wrappers


def _method(method: Method) -> _Wrapper:
    """Unlike the flat function, it takes a bare value too where a number or an enum may be None."""
    function = method.function
    names = argument_names(function, _KEYWORDS)
    declared, passed = ["&self"] * bool(method.receiver), []
    for item in function.arguments:
        name, type_ = names[item.name], _argument_type(item)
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
    return _Wrapper(_doc(function), signature, [f"ops::{function.name}({', '.join(passed)})"])


def _sugar(name: str, shortcut: Shortcut) -> str:
    macro, leading = _SUGAR[name]
    names = ["left", "right"][: len(shortcut.given)]
    call = f"ops::{shortcut.function.name}({', '.join(shortcut.arguments(names, 'None'))})"
    return f"{macro}!({leading}|{', '.join(names)}| {call});"


def _tuple(items: list[str]) -> str:
    return items[0] if len(items) == 1 else f"({', '.join(items)})"


def _type(item: Item, owned: bool) -> str:
    if item.kind == "string":
        type_ = "String" if owned else "&str"
    else:
        type_ = _NUMBERS.get(item.kind) or "&" * (item.kind in runtime_api().handles and not owned) + title(item.kind)
    if item.holds_none:
        type_ = f"Option<{type_}>"
    if item.is_list:
        type_ = f"Vec<{type_}>" if owned else f"&[{type_}]"
    return f"Option<{type_}>" if item.optional else type_


def _argument_type(item: Item) -> str:
    if item.is_function:
        return _function_type(runtime_api().closures[item.closure_type])
    type_ = _type(item, owned=False)
    if item.fallback is not None:
        return f"Option<{type_}>"
    return "impl Into<Scalar>" if type_ == "Scalar" else type_


def _argument(function: Function, item: Item, name: str) -> tuple[str, list[str]]:
    """What the argument is first converted to, under the same name, and then what C is given."""
    if item.kind == "scalar" and not item.is_list and item.fallback is None and not item.optional:
        return f"{name}.into().to_c()", [f"&{name}"]
    if item.is_function:
        return f"&Closure::{item.closure_type}({name})?", [f"{name}.to_c()"]
    value = name
    if item.fallback is not None and not library_fills_default(item):
        default = _literal(item.fallback, item.kind)
        value += f".unwrap_or(Some({default}))" if item.optional else f".unwrap_or({default})"
    maybe = value if item.optional else f"Some({value})"
    labels = f'"{function.label}", "{item.name}"'
    if item.is_list:
        if item.kind == "string":
            converted = f"List::of_texts({maybe}, {labels})?"
        else:
            converted = f"{'Slice::new' if item.kind in ('int', 'float') else 'List::convert'}({maybe})"
        return converted, [f"{name}.as_ptr()", f"{name}.length"]
    if item.kind == "string":
        return f"Text::new({maybe}, {labels})?", [f"{name}.as_ptr()"]
    if item.kind == "scalar":
        return f"{value}.map(ToC::to_c)", [f"convert::address(&{name})"]
    if item.kind in _NUMBERS and item.kind != "bool" and not item.optional:
        return value, [name]
    return value, [f"{name}.to_c()", f"{name}.is_none().to_c()"][: len(item.parameters)]


def _literal(value: Value, kind: str) -> str:
    if value is None:
        return "None"
    if isinstance(value, tuple):
        return f"&[{', '.join(_literal(element, kind) for element in value)}]"
    if isinstance(value, Constant):
        return f"{title(kind)}::{value.name.upper()}"
    if isinstance(value, str):
        return f"Device({device_number(value)})" if kind == "device" else _string(value)
    text = repr(value).lower()
    return f"Scalar::{type(value).__name__.title()}({text})" if kind == "scalar" else text


def _string(text: str) -> str:
    plain = text.replace("\\", "\\\\").replace('"', '\\"')
    return '"' + "".join(c if " " <= c <= "~" else f"\\u{{{ord(c):x}}}" for c in plain) + '"'


def _result(item: Item, locals_: dict[str, str]) -> str:
    rooms = ", ".join(locals_[parameter.name] for parameter in item.parameters)
    if item.is_list:
        return f"convert::take_{'texts' if item.kind == 'string' else 'list'}({rooms})"
    return f"FromC::from_c({rooms}{'' if item.slot is None else f'[{item.slot}]'})"
