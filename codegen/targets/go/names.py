"""What the Go packages call things, and which of the runtime's functions and handles they wrap."""

from __future__ import annotations

import re
from functools import cache

from atenbind.codegen.abi.api import runtime_api
from atenbind.codegen.abi.functions import Function
from atenbind.codegen.targets.options import SUFFIX, Options, distinct, own_options, second_spellings
from atenbind.codegen.targets.packages import changes_thread, internal_functions, safe_enums, safe_functions

# Keywords, and the lower-case names that a wrapper's body uses. Our own helpers all have a capital letter.
_WORDS = """
    _ break case chan const continue default defer else fallthrough for func go goto if import interface map package
    range return select struct switch type var
    bool byte call err error false float64 int int32 int64 nil raw runtime string true uint64 uintptr unsafe
"""
RESERVED = frozenset(_WORDS.split())
# What runtime/languages/go and the templates declare, and no operator may take. A test compares these with the source.
_HAND_WRITTEN = """
    All Autocast Backward Bool Collect Complex CustomFunction Element Ellipsis Float From FromBytes FromSlice Index
    InferenceMode Int Load LoadBytes NewAxis NewClosure NoAutocast NoGrad OnWarning Ptr Range Record RecordCall
    RecordFrozen RecordName Save SaveBytes Slice ToSlice Uint Until ValueFromEntries ValueFromWeights Weighed Weights
    WithCurrentDevice WithDevice WithGradEnabled WithPool WithStream
"""
_HAND_WRITTEN_METHODS = "Assign AssignScalar Bytes Close Err I OnGradient Raw Shape String Strides"


def exported(name: str) -> str:
    """`aten_add__tensor` as `AtenAdd_Tensor`. No two lower-case names give the same one.

    The result never has a small letter after an underscore, which leaves such names free for the exceptions.
    """
    if name.startswith("_"):
        return f"X_ns{name}"
    return re.sub(r"(?:^|_)([a-z])", lambda match: match[1].upper(), name)


def wrapped_handles() -> list[str]:
    return [name for name in runtime_api().safe_handles if not _belongs_to_thread(name)]


@cache
def wrapped_functions() -> list[Function]:
    left_out = set(runtime_api().handles) - set(wrapped_handles())
    return [function for function in safe_functions() + internal_functions() if function.group not in left_out]


def _belongs_to_thread(handle: str) -> bool:
    """Goroutines have no use for a handle whose every function is about the calling thread."""
    functions = [function for function in safe_functions() if function.group == handle]
    return bool(functions) and all(function.thread_bound for function in functions)


@cache
def runtime_names() -> frozenset[str]:
    """What the packages declare beside the operators."""
    api = runtime_api()
    spelt = (
        *(name.removeprefix("ab_") for name in api.c_names),
        *(f"{name}_from_raw" for name in wrapped_handles()),
        *(f"new_{name}" for name in api.closures),
        *(f"{enum.name}_{member.name}" for enum in safe_enums() for member in enum.members),
        *(choice.name for choice in api.choices),
    )
    constants = (*api.constants, *(member.c_name for enum in api.enums.values() for member in enum.members))
    functions, spellings = wrapped_functions(), runtime_spellings()
    named_forms = (exported(f.name + SUFFIX) for f in functions if f.name in spellings and not f.is_method)
    structs = (options.name for options in distinct([*map(own_options, functions), *spellings.values()]))
    return frozenset((*_HAND_WRITTEN.split(), *map(exported, spelt), *constants, *named_forms, *structs))


@cache
def runtime_spellings() -> dict[str, Options]:
    """The second spellings of the runtime's exported functions."""
    return second_spellings(function for function in wrapped_functions() if wrapper_name(function)[0].isupper())


@cache
def runtime_methods() -> frozenset[str]:
    """The exported methods that a tensor has beside the operators."""
    functions = [function for function in wrapped_functions() if function.is_method and function.group == "tensor"]
    names = [wrapper_name(function) for function in functions]
    names += [exported(function.local_name + SUFFIX) for function in functions if function.name in runtime_spellings()]
    return frozenset((*_HAND_WRITTEN_METHODS.split(), *(name for name in names if name[0].isupper())))


def wrapper_name(function: Function) -> str:
    name = exported(function.local_name) if function.is_method else function_name(function)
    # What belongs to a thread, which a goroutine may leave at any time, is set only by the scopes.
    is_private = function.raw or changes_thread(function)
    return name[0].lower() + name[1:] if is_private else name


def function_name(function: Function) -> str:
    name = exported(function.name)
    return f"{name}_op" if function.stub and name in runtime_names() else name
