// NPUGraph: work that is captured once and replayed on the same memory.
#pragma once

#include "npu/simulator/graphs/recording.h"

namespace ab::device {

// Any thread may call any of this. A replay that has begun runs to its end, whatever becomes of the graph.
class Graph {
 public:
  Graph() = default;
  Graph(const Graph&) = delete;
  Graph& operator=(const Graph&) = delete;
  ~Graph() { reset(); }

  // If `pool` is 0, the capture gets a new pool.
  void begin_capture(PoolId pool, ab_graph_capture_mode mode);
  void end_capture();
  void replay();
  void reset();
  PoolId pool() const;
  // Fails if nothing has been captured, with an error that names `action`.
  std::shared_ptr<const Program> program(std::string_view action) const;

 private:
  struct Contents;
  std::shared_ptr<Contents> captured(std::string_view action) const;

  // These are guarded by the lock, but their contents must be destroyed only after it is released.
  std::shared_ptr<Contents> open_;
  std::shared_ptr<Contents> captured_;
};

}  // namespace ab::device
