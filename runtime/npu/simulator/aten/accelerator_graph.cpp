#include "npu/simulator/aten/accelerator_graph.h"

#include "npu/simulator/aten/backend.h"
#include "npu/simulator/reports/reports.h"

namespace ab::device {

void AcceleratorGraph::capture_begin(c10::MempoolId_t pool, CaptureMode mode) {
  graph.begin_capture(static_cast<PoolId>(pool.first != 0 ? pool.first : pool.second),
                      mode == CaptureMode::Relaxed       ? AB_GRAPH_CAPTURE_RELAXED
                      : mode == CaptureMode::ThreadLocal ? AB_GRAPH_CAPTURE_THREAD_LOCAL
                                                         : AB_GRAPH_CAPTURE_GLOBAL);
}

void AcceleratorGraph::debug_dump(const std::string& path) { write_report(path, graph_json(graph)); }

void register_accelerator_graph() {
#if AB_TORCH_SINCE(2, 12)
  at::GraphImplRegistry()->Register(c10::DeviceTypeName(kNpu, /*lower_case=*/false),
                                    [](at::GraphImplArgs) { return std::make_unique<AcceleratorGraph>(); });
#endif
}

}  // namespace ab::device
