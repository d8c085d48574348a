"""What to record, and in which steps."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum

from atenbind.runtime.npu.python.devices import is_integer
from atenbind.runtime.support import errors


class ProfilerActivity(Enum):
    CPU = 0
    NPU = 1


class ProfilerLevel:
    Level0 = "Level0"
    Level1 = "Level1"
    Level2 = "Level2"
    Level_none = "Level_none"


class AiCMetrics:
    AiCoreNone = "ACL_AICORE_NONE"
    ArithmeticUtilization = "ACL_AICORE_ARITHMETIC_UTILIZATION"
    L2Cache = "ACL_AICORE_L2_CACHE"
    Memory = "ACL_AICORE_MEMORY_BANDWIDTH"
    MemoryAccess = "ACL_AICORE_MEMORY_ACCESS"
    MemoryL0 = "ACL_AICORE_L0B_AND_WIDTH"
    MemoryUB = "ACL_AICORE_MEMORY_UB"
    PipeUtilization = "ACL_AICORE_PIPE_UTILIZATION"
    ResourceConflictRatio = "ACL_AICORE_RESOURCE_CONFLICT_RATIO"


class ExportType:
    Db = "db"
    Text = "text"


class HostSystem:
    CPU = "cpu"
    DISK = "disk"
    MEM = "mem"
    NETWORK = "network"
    OSRT = "osrt"


def _values(constants: type) -> set[str]:
    return {value for name, value in vars(constants).items() if not name.startswith("_")}


def supported_activities() -> set[ProfilerActivity]:
    return set(ProfilerActivity)


def supported_profiler_level() -> set[str]:
    return _values(ProfilerLevel)


def supported_ai_core_metrics() -> set[str]:
    return _values(AiCMetrics)


def supported_export_type() -> set[str]:
    return {ExportType.Text}


def check_export_type(export_type: str | list[str] | None) -> None:
    kinds = [export_type] if isinstance(export_type, str) else export_type or [ExportType.Text]
    if ExportType.Text not in kinds:
        raise errors.ValueError(f"argument 'export_type' is {export_type!r}, but the simulator writes only text")


@dataclass
class _ExperimentalConfig:
    """The mstx fields choose the marks, and Level_none leaves kernels out. The rest ask for counters that only a card
    has: they are kept, and written to profiler_info.json."""

    profiler_level: str = ProfilerLevel.Level0
    aic_metrics: str = AiCMetrics.AiCoreNone
    l2_cache: bool = False
    msprof_tx: bool = False
    data_simplification: bool = True
    record_op_args: bool = False
    op_attr: bool = False
    gc_detect_threshold: float | None = None
    export_type: str | list[str] | None = None
    host_sys: list[str] | None = None
    sys_io: bool = False
    sys_interconnection: bool = False
    mstx_domain_include: list[str] | None = None
    mstx_domain_exclude: list[str] | None = None
    mstx: bool = False

    def __post_init__(self) -> None:
        for name, allowed in (
            ("profiler_level", supported_profiler_level()),
            ("aic_metrics", supported_ai_core_metrics()),
        ):
            if getattr(self, name) not in allowed:
                raise errors.ValueError(f"argument {name!r} is {getattr(self, name)!r}, not one of {sorted(allowed)}")
        check_export_type(self.export_type)

    def _shows(self, domain: str) -> bool:
        if not (self.mstx or self.msprof_tx):
            return False
        if self.mstx_domain_include:
            return domain in self.mstx_domain_include
        return domain not in (self.mstx_domain_exclude or ())


class ProfilerAction(Enum):
    NONE = 0
    WARMUP = 1
    RECORD = 2
    RECORD_AND_SAVE = 3


class Schedule:
    """After `skip_first` steps come `repeat` cycles (endless if it is 0) of `wait`, `warmup` and `active` steps."""

    def __init__(self, wait: int, active: int, warmup: int = 0, repeat: int = 0, skip_first: int = 0) -> None:
        self.wait, self.active, self.warmup, self.repeat, self.skip_first = wait, active, warmup, repeat, skip_first
        for name, count in vars(self).items():
            least = 1 if name == "active" else 0
            if not is_integer(count) or count < least:
                raise errors.ValueError(f"argument {name!r} must be an int of at least {least}, not {count!r}")

    def __call__(self, step: int) -> ProfilerAction:
        length = self.wait + self.warmup + self.active
        cycle, place = divmod(step - self.skip_first, length)
        if cycle < 0 or 0 < self.repeat <= cycle or place < self.wait:
            return ProfilerAction.NONE
        if place < self.wait + self.warmup:
            return ProfilerAction.WARMUP
        return ProfilerAction.RECORD_AND_SAVE if place == length - 1 else ProfilerAction.RECORD


schedule = Schedule
