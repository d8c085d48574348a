// The simulator's graph behind libtorch's interface, for the C API and for torch.accelerator.Graph.
#pragma once

#include "core/devices/graph_impl.h"
#include "npu/simulator/graphs/graph.h"

namespace ab::device {

struct AcceleratorGraph final : EagerGraphImpl {
  void capture_begin(c10::MempoolId_t pool, CaptureMode mode) override;
  void capture_end() override { graph.end_capture(); }
  void replay() override { graph.replay(); }
  void reset() override { graph.reset(); }
  c10::MempoolId_t pool() const override { return {0, graph.pool()}; }
  void debug_dump(const std::string& path) override;

  Graph graph;
};

}  // namespace ab::device
