from atenbind.runtime.npu.torch_npu.packages import lazy_submodules as _lazy_submodules
from atenbind.runtime.npu.torch_npu.profiler.config import (
    AiCMetrics, ExportType, HostSystem, ProfilerLevel, _ExperimentalConfig, supported_ai_core_metrics,
    supported_export_type, supported_profiler_level, ProfilerActivity, supported_activities, ProfilerAction, schedule,
)
from atenbind.runtime.npu.torch_npu.profiler.output import tensorboard_trace_handler
from atenbind.runtime.npu.torch_npu.profiler.profile import profile

__getattr__ = _lazy_submodules(__name__)
