"""The functions and classes of `torch.npu`.

The simulator's own controls, such as `set_race_mode`, are left out: a program that used them would fail on a card.
"""

from torch.backends.cuda import (
    enable_flash_sdp, enable_math_sdp, enable_mem_efficient_sdp, flash_sdp_enabled, math_sdp_enabled,
    mem_efficient_sdp_enabled, preferred_linalg_library,
)

from atenbind.npu import (
    ExternalEvent, MemPool, MemPoolContext, StreamContext, caching_allocator_alloc, caching_allocator_delete,
    can_device_access_peer, clear_npu_overflow_flag, conv, current_device, device_count, empty_cache,
    get_allocator_backend, get_device_capability, get_device_limit, get_device_name, get_device_properties,
    get_mm_bmm_format_nd, get_npu_overflow_flag, get_per_process_memory_fraction, get_soc_version, get_stream_limit,
    get_sync_debug_mode, graph_pool_handle, graph_task_group_begin, graph_task_group_end, graph_task_update_begin,
    graph_task_update_end, init, initial_seed, is_available, is_bf16_supported, is_current_stream_capturing,
    is_initialized, is_jit_compile_false, is_support_inf_nan, manual_seed, manual_seed_all,
    max_memory_allocated, max_memory_cached, max_memory_reserved, mem_get_info, memory_allocated, memory_cached,
    memory_reserved, memory_snapshot, memory_stats, memory_stats_as_nested_dict, memory_summary, mstx,
    reset_accumulated_memory_stats, reset_max_memory_allocated, reset_max_memory_cached, reset_peak_memory_stats,
    reset_stream_limit, seed, seed_all, set_compile_mode, set_device, set_device_limit, set_mm_bmm_format_nd,
    set_op_timeout_ms, set_option, set_per_process_memory_fraction, set_stream, set_stream_limit, set_sync_debug_mode,
    stream, utilization,
)
from atenbind.runtime.npu.torch_npu.amp import (
    get_amp_supported_dtype, get_autocast_dtype, is_autocast_enabled, set_autocast_dtype, set_autocast_enabled,
)
from atenbind.runtime.npu.torch_npu.graphed_callables import make_graphed_callables
from atenbind.runtime.npu.torch_npu.graphs import NPUGraph, NpuGraphOpHandler, graph, register_npu_graph_handler
from atenbind.runtime.npu.torch_npu.hardware import (
    NPUPluggableAllocator, change_current_allocator, check_uce_in_memory, current_blas_handle, empty_virt_addr_cache,
    finalize_dump, init_dump, ipc_collect, obfuscation_calculate, obfuscation_finalize, obfuscation_initialize,
    restart_device, set_aoe, set_dump, stop_device, stress_detect,
)
from atenbind.runtime.npu.torch_npu.internals import (
    _get_device_index, _initialized, _is_in_bad_fork, _launch_host_func, _lazy_call, _lazy_init, _subscribe_report,
    _unsubscribe_report, super_kernel_scope_begin, super_kernel_scope_end,
)
from atenbind.runtime.npu.torch_npu.numerics import (
    disable_deterministic_with_backward, enable_deterministic_with_backward, npu_check_overflow,
)
from atenbind.runtime.npu.torch_npu.random import (
    _get_generator, _get_rng_state_offset, _set_rng_state_offset, default_generators, get_rng_state, get_rng_state_all,
    set_rng_state, set_rng_state_all,
)
from atenbind.runtime.npu.torch_npu.scopes import device, device_of, use_mem_pool
from atenbind.runtime.npu.torch_npu.streams import (
    Event, ExternalStream, Stream, SyncLaunchStream, _sleep, current_stream, default_stream, synchronize,
)
from atenbind.runtime.npu.torch_npu.switches import (
    CubeMathType, are_compatible_impl_enabled, config, matmul, sdp_kernel, set_deterministic_level, use_compatible_impl,
)
