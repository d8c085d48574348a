from atenbind.runtime.npu.torch_npu.profiler.config import ProfilerAction, Schedule
