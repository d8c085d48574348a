// On a device with graphs, a frozen program captures itself for the shapes that recur. One launch then takes the place
// of one for each operator.
#pragma once

#include <c10/core/Event.h>

#include <list>
#include <mutex>

#include "core/devices/graph_impl.h"
#include "core/programs/passes/editor.h"

namespace ab::programs {

// False if a step may do on the host what a replay would leave out, or must wait for the device.
bool can_replay(passes::Editor& graph);

// A graph holds the addresses of the buffers, so each session has its own replayer.
class Replayer {
 public:
  // For each of the graph's inputs, whether it is a buffer, which is used where it lies. The others are copied.
  explicit Replayer(std::vector<bool> is_buffer) : is_buffer_(std::move(is_buffer)) {}
  ~Replayer();

  // Replaces the inputs with the results, as `run_steps` does.
  void run(Stack& stack, c10::function_ref<void(Stack&)> run_steps);
  int64_t graph_count();

 private:
  // The device, the dtypes and sizes of the inputs, the numbers among them, and where the buffers lie.
  using Key = std::vector<int64_t>;

  struct Shape {
    Key key;
    int64_t calls = 0;
    bool has_failed = false;
    std::unique_ptr<GraphImpl> graph = nullptr;
    Stack inputs = {}, results = {};
  };

  std::optional<c10::Device> describe(const Stack& inputs, Key& key) const;
  Shape& remember(Key key);
  void capture(Shape& shape, const Stack& inputs, c10::Device device, c10::function_ref<void(Stack&)> run_steps);
  void replay(Shape& shape, Stack& stack, c10::Stream stream);
  void drop_graph(Shape& shape);

  const std::vector<bool> is_buffer_;
  std::mutex mutex_;
  // The latest first.
  std::list<Shape> shapes_;
  int64_t graph_count_ = 0, pool_ = 0;
  // The end of the last replay. The graphs share their memory, so they run one at a time whatever the stream.
  std::optional<c10::Event> finished_;
};

}  // namespace ab::programs
