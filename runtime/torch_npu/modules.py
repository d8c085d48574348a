"""torch_npu's modules. Each only gathers names, so that one implementation serves every path that repeats it."""

from __future__ import annotations

import importlib
import sys
from collections.abc import Sequence
from functools import partial
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

import atenbind.npu
from atenbind.runtime.torch_npu import internals, operators

# What atenbind.npu has and torch.npu does not: a program that used these would fail on hardware.
_SIMULATOR_ONLY = {
    "Format",
    "get_race_mode",
    "host_time",
    "race_count",
    "set_allocator_settings",
    "set_memory_capacity",
    "set_race_mode",
    "settings",
    "timeline",
}
_NPU = "torch_npu.npu"
_AUTOCAST = "autocast custom_bwd custom_fwd"
_AUTOCAST_STATE = (
    "get_amp_supported_dtype get_autocast_dtype is_autocast_enabled set_autocast_dtype set_autocast_enabled"
)
_DETERMINISTIC = "disable_deterministic_with_backward enable_deterministic_with_backward"
_DUMP = "finalize_dump init_dump set_dump"
_OBFUSCATION = "obfuscation_calculate obfuscation_finalize obfuscation_initialize"
_RNG_STATE = "get_rng_state get_rng_state_all set_rng_state set_rng_state_all"
_STREAMS = "Event Stream SyncLaunchStream"
_LEVELS = (
    "AiCMetrics ExportType HostSystem ProfilerLevel _ExperimentalConfig supported_ai_core_metrics "
    "supported_export_type supported_profiler_level"
)

# For each module, the names that it takes from each source; later sources win. "*" is the source's `__all__`.
_MODULES: dict[str, dict[str, str]] = {
    "npu": {
        "atenbind.npu": " ".join(
            name for name in vars(atenbind.npu) if not name.startswith("_") and name not in _SIMULATOR_ONLY
        ),
        ".amp": _AUTOCAST_STATE,
        ".graphed_callables": "make_graphed_callables",
        ".graphs": "NPUGraph graph",
        ".hardware": f"{_DUMP} {_OBFUSCATION} NPUPluggableAllocator change_current_allocator check_uce_in_memory "
        "current_blas_handle empty_virt_addr_cache ipc_collect restart_device set_aoe stop_device stress_detect",
        ".legacy_types": "*",
        ".lifecycle": "_initialized _is_in_bad_fork _lazy_call _lazy_init",
        ".numerics": f"{_DETERMINISTIC} npu_check_overflow",
        ".random": f"{_RNG_STATE} default_generators",
        ".streams": f"{_STREAMS} _sleep current_stream default_stream synchronize",
    },
    "npu.aclnn": {},
    "npu.aclnn.backends": {".hardware": "version"},
    "npu.amp": {".amp": f"{_AUTOCAST} GradScaler"},
    "npu.amp.autocast_mode": {".amp": _AUTOCAST},
    "npu.amp.common": {".amp": "amp_definitely_not_available"},
    "npu.amp.grad_scaler": {".amp": "GradScaler"},
    "npu.autocast_utils": {_NPU: _AUTOCAST_STATE},
    "npu.deterministic": {_NPU: _DETERMINISTIC},
    "npu.graphs": {
        _NPU: "NPUGraph graph graph_pool_handle graph_task_group_begin graph_task_group_end graph_task_update_begin "
        "graph_task_update_end is_current_stream_capturing make_graphed_callables"
    },
    "npu.memory": {
        _NPU: "MemPool MemPoolContext NPUPluggableAllocator caching_allocator_alloc caching_allocator_delete "
        "change_current_allocator empty_cache empty_virt_addr_cache get_allocator_backend "
        "get_per_process_memory_fraction max_memory_allocated max_memory_cached max_memory_reserved mem_get_info "
        "memory_allocated memory_cached memory_reserved memory_snapshot memory_stats memory_stats_as_nested_dict "
        "memory_summary reset_accumulated_memory_stats reset_max_memory_allocated reset_max_memory_cached "
        "reset_peak_memory_stats set_per_process_memory_fraction use_mem_pool",
        ".internals": "_set_allocator_settings",
    },
    "npu.mstx": {"atenbind.npu": "mstx"},
    "npu.npu_config": {
        _NPU: f"{_DUMP} get_device_limit get_mm_bmm_format_nd get_stream_limit is_jit_compile_false "
        "reset_stream_limit set_aoe set_compile_mode set_device_limit set_mm_bmm_format_nd set_option set_stream_limit"
    },
    "npu.random": {_NPU: f"{_RNG_STATE} initial_seed manual_seed manual_seed_all seed seed_all"},
    "npu.streams": {_NPU: f"{_STREAMS} ExternalEvent"},
    "npu.utils": {
        _NPU: f"{_DUMP} {_OBFUSCATION} StreamContext check_uce_in_memory clear_npu_overflow_flag current_blas_handle "
        "current_device current_stream default_stream device device_count device_of get_device_name "
        "get_device_properties get_npu_overflow_flag get_sync_debug_mode ipc_collect is_bf16_supported "
        "is_support_inf_nan npu_check_overflow set_device set_op_timeout_ms set_stream set_sync_debug_mode stream "
        "stress_detect synchronize",
        ".hardware": "get_cann_version",
    },
    "_C": {".internals": "_npu_getCurrentRawStream"},
    "_C._distributed_c10d": {".hccl": "ProcessGroupHCCL"},
    "distributed": {
        "torch.distributed": "is_available",
        ".hccl": "is_hccl_available",
        ".uneven": "all_gather_into_tensor_uneven reduce_scatter_tensor_uneven",
    },
    "distributed.distributed_c10d": {".hccl": "is_hccl_available"},
    "profiler": {
        ".profiler.config": f"{_LEVELS} ProfilerActivity supported_activities",
        ".profiler.output": "tensorboard_trace_handler",
        ".profiler.profile": "profile",
        ".profiler.scheduler": "ProfilerAction schedule",
    },
    "profiler.experimental_config": {".profiler.config": _LEVELS},
    "profiler.profiler": {
        "torch_npu.profiler": "profile supported_activities tensorboard_trace_handler",
        ".profiler.output": "analyse",
    },
    "profiler.profiler_interface": {".profiler.config": "supported_activities"},
    "profiler.scheduler": {".profiler.scheduler": "ProfilerAction Schedule"},
    "testing": {".testing.testcase": "TestCase run_tests"},
    "testing.common_distributed": {".testing.distributed": "*"},
    "testing.common_utils": {".testing.baseline": "*", ".testing.utilities": "*"},
    "testing.decorator": {".testing.decorators": "*"},
    "testing.testcase": {".testing.testcase": "TestCase run_tests"},
    "utils": {".hardware": "get_cann_version"},
    "version": {".internals": "__version__"},
}
_NOT_PROVIDED = ("HiFloat8Tensor", "contrib", "dynamo", "optim")


def _absent(name: str) -> str:
    return f"{name} is not provided by atenbind's simulated torch_npu"


class _Importer(MetaPathFinder, Loader):
    def find_spec(
        self, fullname: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        package, _, name = fullname.partition(".")
        if package == "torch" and name.startswith("npu."):
            package = "torch_npu"
        if package != "torch_npu" or (name not in _MODULES and name not in _NOT_PROVIDED):
            return None
        return ModuleSpec(fullname, self, is_package=any(other.startswith(f"{name}.") for other in _MODULES))

    def exec_module(self, module: ModuleType) -> None:
        package, _, name = module.__name__.partition(".")
        if name in _NOT_PROVIDED:
            raise ImportError(_absent(module.__name__), name=module.__name__)
        if package == "torch":
            sys.modules[module.__name__] = importlib.import_module(f"torch_npu.{name}")
            return
        for source_name, names in _MODULES[name].items():
            source = importlib.import_module(source_name, __package__)
            vars(module).update(
                {key: getattr(source, key) for key in (source.__all__ if names == "*" else names.split())}
            )
        vars(module)["__getattr__"] = partial(_submodule, module.__name__)


class _NoTorchair(MetaPathFinder, Loader):
    """The real package also offers its compiler under this name. Asked last, so that a program's own is found."""

    def find_spec(
        self, fullname: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        return ModuleSpec(fullname, self) if fullname == "torchair" else None

    def exec_module(self, module: ModuleType) -> None:
        raise ModuleNotFoundError(_absent(module.__name__), name=module.__name__)


def find_in_npu(name: str) -> Any:
    """A name of `torch_npu.npu`, or None, with no need of the package. The typed storages and tensors need it."""
    for source, names in reversed(_MODULES["npu"].items()):
        if name in names.split():
            return getattr(importlib.import_module(source, __package__), name)
    return None


def _submodule(parent: str, attribute: str) -> ModuleType:
    """The real package imports its submodules at once. These wait until they are asked for."""
    name = f"{parent}.{attribute}"
    if name.partition(".")[2] in _MODULES:
        return importlib.import_module(name)
    if name == f"{_NPU}.Scheduling" and "torch._inductor.codegen.common" in sys.modules:
        # Inductor asks for this as it starts. Importing it any sooner would cost every program seconds.
        importlib.import_module(".inductor", __package__).register()
    if attribute.startswith("__"):
        raise AttributeError(f"module {parent!r} has no attribute {attribute!r}")
    if name.partition(".")[2] in _NOT_PROVIDED:
        raise AttributeError(_absent(name))
    raise AttributeError(f"module {parent!r} has no attribute {attribute!r} in atenbind's simulated torch_npu")


def populate(package: ModuleType) -> None:
    """Fills in `torch_npu` itself, and makes its submodules importable."""
    sys.meta_path.insert(0, _Importer())
    sys.meta_path.append(_NoTorchair())
    vars(package).update(
        operators.functions(),
        Format=atenbind.npu.Format,
        __version__=internals.__version__,
        __getattr__=partial(_submodule, package.__name__),
    )
    # A module and a class share this name. Importing the module would replace the class, so it is done now.
    sys.modules["torch.npu.mstx"] = importlib.import_module(f"{_NPU}.mstx")
    vars(sys.modules[_NPU])["mstx"] = atenbind.npu.mstx
