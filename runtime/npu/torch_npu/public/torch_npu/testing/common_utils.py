from torch.testing._internal.common_utils import is_iterable, iter_indices
from atenbind.runtime.npu.torch_npu.testing.baseline import (
    PERF_BASELINE_FILE, PERF_TEST_ENABLE, Baseline, PerfBaseline, dump_baseline,
)
from atenbind.runtime.npu.torch_npu.testing.utilities import (
    SkipIfNoLapack, SkipIfNotGteCANNVersion, SkipIfNotRegistered, SupportedDevices, check_operators_in_prof,
    create_common_tensor, create_dtype_tensor, freeze_rng_state, get_cycles_per_ms, get_npu_device, set_npu_device,
    test_2args_broadcast,
)
