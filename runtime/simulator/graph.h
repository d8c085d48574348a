// NPUGraph: work that is captured once and replayed on the same memory.
#pragma once

#include <string>

#include "simulator/capture.h"

namespace ab::device {

// One thread at a time may capture or reset a graph; several may replay it.
class Graph {
 public:
  Graph() = default;
  Graph(const Graph&) = delete;
  Graph& operator=(const Graph&) = delete;
  ~Graph() { reset(); }

  // A pool of 0 makes a new one.
  void begin_capture(PoolId pool, ab_graph_capture_mode mode);
  void end_capture();
  void replay();
  void reset();
  PoolId pool() const;
  std::string describe() const;

 private:
  void check_captured(std::string_view action) const;
  void poison_results(uint64_t capture);
  void drop_drafts();

  std::shared_ptr<Capture> capture_;
  std::shared_ptr<Program> program_;
  DeviceIndex device_ = 0;
  PoolId pool_ = 0;
  std::vector<c10::intrusive_ptr<Allocation>> drafted_;
  std::mutex drafted_mutex_;
};

// Makes torch.accelerator.Graph work.
void register_accelerator_graph();

}  // namespace ab::device
