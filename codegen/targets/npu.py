"""For the simulated device: the kernels' prototypes, the table that registers them, and their reference page."""

from __future__ import annotations

from collections.abc import Iterable

from atenbind.codegen.abi.lowering import Bindings, Input, Kind, Output, Stub, lower_all
from atenbind.codegen.abi.names import C_RESERVED
from atenbind.codegen.npu_kernels import NAMESPACES, Family, Kernel, load_absences, load_kernels, why_absent
from atenbind.codegen.npu_kernels.binding import Binding, bind, stale_absences
from atenbind.codegen.npu_limits import CHIPS, load_facts, overloads_by_kernel, revisions
from atenbind.codegen.readers import read_declarations
from atenbind.codegen.rendering import Renderer, c_string
from atenbind.runtime.support.paths import DECLARATIONS
from atenbind.runtime.support.problems import InputError

_CPP = {
    Kind.TENSOR: "at::Tensor",
    Kind.GENERATOR: "at::Generator",
    Kind.STORAGE: "at::Storage",
    Kind.STREAM: "at::Stream",
    Kind.INT: "int64_t",
    Kind.FLOAT: "double",
    Kind.BOOL: "bool",
    Kind.DTYPE: "at::ScalarType",
    Kind.LAYOUT: "at::Layout",
    Kind.MEMORY_FORMAT: "at::MemoryFormat",
    Kind.QSCHEME: "at::QScheme",
    Kind.DEVICE: "at::Device",
    Kind.SCALAR: "at::Scalar",
    Kind.STRING: "std::string_view",
}
_BY_REFERENCE = frozenset({Kind.TENSOR, Kind.GENERATOR, Kind.STORAGE, Kind.SCALAR})


def render(bindings: Bindings) -> dict[str, str]:
    stubs = _device_stubs(bindings)
    if not stubs or not load_kernels():
        return {}
    bound, problems = bind(stubs, load_kernels())
    if problems or stale_absences(load_absences(), stubs, bound):
        # Other declarations, such as a subset, may not match the descriptions. Only a mismatch with ours is an error.
        _check_descriptions()
    families: dict[Family, dict[Kernel, list[Binding]]] = {}
    for binding in bound.values():
        families.setdefault(binding.kernel.family, {}).setdefault(binding.kernel, []).append(binding)
    absent: dict[str, list[Stub]] = {}
    for name in sorted(stubs.keys() - bound.keys()):
        absent.setdefault(why_absent(name), []).append(stubs[name])
    computed = [binding for binding in bound.values() if not binding.kernel.in_device]
    headers: dict[str, list[Stub]] = {}
    for binding in computed:
        if binding.source is binding.stub:
            headers.setdefault(binding.owner.family.name, []).append(binding.stub)

    filters = (c_string, code_list, field_name, field_type, function, results, value_type)
    renderer = Renderer("npu", {spell.__name__: spell for spell in filters})
    in_device = [binding.stub for binding in bound.values() if binding.kernel.in_device]
    return {
        **{f"{name}.h": renderer.render("family.h.j2", family=name, stubs=own) for name, own in headers.items()},
        "table.cpp": renderer.render(
            "table.cpp.j2", families=headers, computed=computed, in_device=in_device, absent=absent
        ),
        "operators.md": renderer.render(
            "operators.md.j2", families=families, absent=absent, declared=len(stubs), computed=len(bound)
        ),
        **_render_limits(renderer),
    }


def _render_limits(renderer: Renderer) -> dict[str, str]:
    sources, by_kernel = revisions(), overloads_by_kernel()
    shared: dict[tuple[str, int, str, str, str], int] = {}
    rows = []
    absent: dict[str, dict[str, None]] = {chip: {} for chip in CHIPS}
    for fact in load_facts():
        repository, _, path = fact.source.partition("/")
        # Only a refusal quotes its source, so the rows that say how an operator is implemented can be shared.
        source = "" if fact.kind == "kernel" else f"{repository} {sources[repository]}, {path.rpartition('/')[2]}"
        chips = sum(1 << CHIPS.index(chip) for chip in fact.chips)
        index = shared.setdefault((fact.kind, chips, fact.argument, fact.value, source), len(shared))
        rows.append((fact.operator, index))
        for chip in fact.chips if fact.kind == "absent" else ():
            absent[chip][fact.operator.partition(".")[0]] = None
    implemented = sum(map(len, by_kernel.values()))
    return {
        # In a folder of its own it is compiled alone, without torch's headers.
        "limits/facts.cpp": renderer.render("facts.cpp.j2", facts=shared, rows=rows),
        "limits.md": renderer.render(
            "limits.md.j2",
            by_kernel=by_kernel,
            implemented=implemented,
            known=implemented - len(by_kernel["unread"]),
            revisions=sources,
            absent=absent,
        ),
    }


def _device_stubs(bindings: Bindings) -> dict[str, Stub]:
    return {
        stub.schema.full_name: stub
        for stub in bindings.stubs
        if stub.schema.namespace in NAMESPACES and stub.is_latest and not stub.operator.removed
    }


def _check_descriptions() -> None:
    operators = read_declarations(DECLARATIONS).operators
    stubs = _device_stubs(lower_all(op for op in operators if op.schema.namespace in NAMESPACES))
    bound, problems = bind(stubs, load_kernels())
    if problems := problems or stale_absences(load_absences(), stubs, bound):
        raise InputError(*problems)


def function(stub: Stub) -> str:
    """C++ reserves names that begin with an underscore."""
    name = stub.schema.local_name.replace(".", "_")
    return f"private{name}" if name.startswith("_") else name


def value_type(item: Input) -> str:
    type_ = item.type
    # Upstream's optional lists of SymInt all hold lengths, which decide no shape, so they need not be symbolic.
    is_symbolic = type_.name == "SymInt" and not (type_.is_list and type_.optional)
    cpp = "c10::SymInt" if is_symbolic else _CPP[item.kind]
    if not type_.is_list:
        return f"std::optional<{cpp}>" if type_.optional else cpp
    if type_.element.optional:
        cpp = f"std::optional<{cpp}>"
    return f"at::{'Optional' * (type_.optional and item.kind is not Kind.TENSOR)}ArrayRef<{cpp}>"


def field_name(item: Input) -> str:
    return item.name + "_" * (item.name in C_RESERVED)


def field_type(item: Input) -> str:
    by_reference = item.kind in _BY_REFERENCE and not item.type.is_list
    return f"const {value_type(item)}&" if by_reference else value_type(item)


def results(stub: Stub) -> str:
    def spell(output: Output) -> str:
        cpp = "std::string" if output.kind is Kind.STRING else _CPP[output.kind]
        return f"std::vector<{cpp}>" if output.type.is_list else cpp

    types = [spell(output) for output in stub.outputs]
    return "void" if not types else types[0] if len(types) == 1 else f"std::tuple<{', '.join(types)}>"


def code_list(names: Iterable[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)
