"""CompilerConfig. backend.py reads the options that have an effect here; the rest tune the vendor's compiler."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from atenbind.runtime.support import errors

# Each option's default. A tuple holds all its choices, the default first.
_FLAG, _ON = (False, True), (True, False)
_OPTIONS: dict[str, Any] = {
    "mode": ("max-autotune", "reduce-overhead", "npugraph_ex"),
    "post_grad_custom_pre_pass": None,
    "post_grad_custom_post_pass": None,
    "aclgraph_config": {"use_custom_pool": None},
    "aoe_config": {"aoe_mode": (None, "2"), "work_path": "./", "aoe_config_file": None},
    "debug": {
        "run_eagerly": _FLAG,
        "deadlock_check": _FLAG,
        "graph_dump": {"type": (None, "txt", "pbtxt", "py"), "path": None},
        "data_dump": {"type": (None, "npy"), "path": None, "filter": None},
        "fx_summary": {"type": (None, "csv"), "skip_compile": _ON},
        "aclgraph": {
            "clone_input": _ON,
            "enable_output_clone": _FLAG,
            "static_capture_size_limit": 64,
            "remove_cat_ops": _ON,
            "disable_mempool_reuse_in_same_fx": _FLAG,
            "disable_reinplace_inplaceable_ops_pass": _FLAG,
            "disable_reinplace_input_mutated_ops_pass": _FLAG,
        },
    },
    "dump_config": {
        "enable_dump": _FLAG,
        "quant_dumpable": _FLAG,
        "dump_mode": ("all", "input", "output"),
        "dump_data": ("tensor", "stats"),
        "data_dump_stage": ("optimized", "original"),
        **{"dump_path": "./", "dump_step": "", "dump_layer": "", "dump_config_path": None},
    },
    "experimental_config": {
        **dict.fromkeys(("cc_parallel_enable", "enable_ref_data", "frozen_parameter", "memory_efficiency"), _FLAG),
        **dict.fromkeys(("aot_config_enable_joint_graph", "npu_fx_pass", "tiling_schedule_optimize"), _FLAG),
        **dict.fromkeys(("enable_view_optimize", "keep_inference_input_mutations"), _ON),
        **dict.fromkeys(("pattern_fusion_pass", "remove_noop_ops"), _ON),
        "aot_config_output_loss_index": 0,
        "jit_compile": ("auto",),
        "static_model_ops_lower_limit": None,
        "topology_sorting_strategy": ("DFS", "BFS", "RDFS", "StableRDFS"),
        "aclgraph": {
            "_aclnn_static_shape_kernel": _FLAG,
            "_aclnn_static_shape_kernel_build_dir": None,
            "_aclnn_static_shape_kernel_sym_index": 0,
            "_aclnn_static_shape_kernel_sym_value_range": None,
            "_super_kernel_optimize": _FLAG,
            "_super_kernel_optimize_options": None,
            "_super_kernel_debug_options": None,
        },
    },
    "export": {
        "experimental": dict.fromkeys(
            ("auto_atc_config_generated", "enable_lite_export", "enable_record_nn_module_stack"), _FLAG
        )
    },
    "fusion_config": {"fusion_switch_file": None},
    "ge_config": {
        "enable_single_stream": _FLAG,
        "export_compile_stat": ("2", "0", "1"),
        "oo_level": ("O3", "O1"),
        **dict.fromkeys(("oo_constant_folding", "oo_dead_code_elimination"), (None, True, False)),
        **dict.fromkeys(("aicore_num", "optimization_switch")),
    },
    "inference_config": {"dynamic_gears_merge_policy": ("zip", "product")},
}
# npugraph_ex's flat names for them.
_FLAT = {
    "_vllm_aclnn_static_kernel_sym_index": "experimental_config.aclgraph._aclnn_static_shape_kernel_sym_index",
    "_vllm_aclnn_static_kernel_sym_range": "experimental_config.aclgraph._aclnn_static_shape_kernel_sym_value_range",
    "capture_limit": "debug.aclgraph.static_capture_size_limit",
    "clone_input": "debug.aclgraph.clone_input",
    "clone_output": "debug.aclgraph.enable_output_clone",
    "data_dump_dir": "dump_config.dump_path",
    "data_dump_stage": "dump_config.data_dump_stage",
    "dump_tensor_data": "dump_config.enable_dump",
    "force_eager": "debug.run_eagerly",
    "frozen_parameter": "experimental_config.frozen_parameter",
    "inplace_pass": "debug.aclgraph.disable_reinplace_inplaceable_ops_pass",
    "input_inplace_pass": "debug.aclgraph.disable_reinplace_input_mutated_ops_pass",
    "pattern_fusion_pass": "experimental_config.pattern_fusion_pass",
    "post_grad_custom_post_pass": "post_grad_custom_post_pass",
    "post_grad_custom_pre_pass": "post_grad_custom_pre_pass",
    "remove_cat_ops": "debug.aclgraph.remove_cat_ops",
    "remove_noop_ops": "experimental_config.remove_noop_ops",
    "reuse_graph_pool_in_same_fx": "debug.aclgraph.disable_mempool_reuse_in_same_fx",
    "static_kernel_compile": "experimental_config.aclgraph._aclnn_static_shape_kernel",
    "super_kernel_debug_options": "experimental_config.aclgraph._super_kernel_debug_options",
    "super_kernel_optimize": "experimental_config.aclgraph._super_kernel_optimize",
    "super_kernel_optimize_options": "experimental_config.aclgraph._super_kernel_optimize_options",
    "use_graph_pool": "aclgraph_config.use_custom_pool",
}


class Option:
    """As in torchair, `value` reads a flag as "1" or "0", and a number as text."""

    def __init__(self, name: str, default: Any) -> None:
        self._name, self._choices = name, default if isinstance(default, tuple) else ()
        self._value = self._choices[0] if self._choices else default

    def __bool__(self) -> bool:
        return bool(self._value)

    @property
    def value(self) -> Any:
        return str(int(self._value)) if isinstance(self._value, int) else self._value

    @value.setter
    def value(self, value: Any) -> None:
        if self._choices and value not in self._choices:
            raise errors.ValueError(f"option {self._name} must be one of {self._choices}, not {value!r}")
        self._value = value


class _Section:
    def __init__(self, prefix: str, options: dict[str, Any]) -> None:
        for name, default in options.items():
            is_section = isinstance(default, dict)
            vars(self)[name] = _Section(f"{prefix}{name}.", default) if is_section else Option(prefix + name, default)

    def __setattr__(self, name: str, value: Any) -> None:
        options = [key for key, member in vars(self).items() if isinstance(member, Option)]
        if name not in options:
            raise errors.ValueError(f"there is no option {name!r} here, only: {', '.join(options)}")
        vars(self)[name].value = value

    def _options(self) -> Iterator[Option]:
        for member in vars(self).values():
            yield from member._options() if isinstance(member, _Section) else [member]


class CompilerConfig(_Section):
    def __init__(self) -> None:
        super().__init__("", _OPTIONS)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, CompilerConfig) and values(self) == values(other)

    def as_dict(self) -> tuple[dict[str, str], dict[str, str]]:
        """The options that have a value, by dotted name; and the graph engine's, which are always empty."""
        return {option._name: option.value for option in self._options() if isinstance(option.value, str)}, {}


def values(config: CompilerConfig) -> dict[str, Any]:
    """The options by dotted name, as they were set."""
    return {option._name: option._value for option in config._options()}


def from_flat(options: dict[str, Any] | None) -> CompilerConfig:
    """Makes a configuration from the options of the backend npugraph_ex."""
    return set_flat(CompilerConfig(), options)


def set_flat(config: CompilerConfig, options: dict[str, Any] | None) -> CompilerConfig:
    by_name = {option._name: option for option in config._options()}
    by_name["mode"].value = "npugraph_ex"
    for name, value in (options or {}).items():
        if name not in _FLAT:
            raise errors.ValueError(f"npugraph_ex has no option {name!r}, only: {', '.join(_FLAT)}")
        by_name[_FLAT[name]].value = not value if ".disable_" in _FLAT[name] else value
    return config
