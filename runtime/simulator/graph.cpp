#include "simulator/graph.h"

#include <ATen/core/GraphImplInterface.h>

#include <cstring>
#include <fstream>

#include "core/error.h"
#include "simulator/json.h"
#include "simulator/poison.h"

namespace ab::device {
namespace {

// One run through a program. It stops at a wait for an external event, and goes on from there when called again.
class Replay {
 public:
  Replay(std::shared_ptr<Program> program, Stream& stream) : program_(std::move(program)), stream_(&stream) {}

  bool operator()() {
    if (next_ == 0) {
      const auto held = lock();
      start_ = std::max(stream_->lane.time, simulator->host_time);
    }
    Stack scratch;
    for (; next_ < program_->size(); ++next_) {
      const Node& node = (*program_)[next_];
      if (node.kind != Node::kTask) {
        if (!step_flag(node)) return false;
        continue;
      }
      // The capturing stream stands for the replaying one; its branches keep their own tracks.
      const StreamKey track = node.stream == program_->front().stream ? stream_->key() : node.stream;
      const std::pair place(track, start_ + node.start);
      node.group == 0 ? node.task->run(*stream_, place, scratch) : current_task(node)->run(*stream_, place, scratch);
    }
    return true;
  }

 private:
  static std::shared_ptr<const Task> current_task(const Node& node) {
    const auto held = lock();
    return node.task;
  }

  bool step_flag(const Node& node) {
    const auto held = lock();
    if (node.kind == Node::kSet) node.flag->set(stream_->lane);
    if (node.kind == Node::kClear) node.flag->clear();
    if (node.kind == Node::kWait && !node.flag->take(stream_->lane)) return false;
    start_ = std::max(start_, stream_->lane.time - node.start);
    return true;
  }

  std::shared_ptr<Program> program_;
  Stream* stream_;
  size_t next_ = 0;
  Nanos start_ = 0;
};

class AcceleratorGraph final : public at::GraphImplInterface {
 public:
  void capture_begin(c10::MempoolId_t pool, at::GraphCaptureMode mode) override {
    graph_.begin_capture(static_cast<PoolId>(pool.first != 0 ? pool.first : pool.second),
                         mode == at::GraphCaptureMode::Relaxed       ? AB_GRAPH_CAPTURE_RELAXED
                         : mode == at::GraphCaptureMode::ThreadLocal ? AB_GRAPH_CAPTURE_THREAD_LOCAL
                                                                     : AB_GRAPH_CAPTURE_GLOBAL);
  }
  void capture_end() override { graph_.end_capture(); }
  void replay() override { graph_.replay(); }
  void reset() override { graph_.reset(); }
  c10::MempoolId_t pool() const override { return {0, graph_.pool()}; }

  // A captured graph is ready to run, and always keeps what a dump needs.
  void instantiate() override {}
  void enable_debug_mode() override {}

  void debug_dump(const std::string& path) override {
    const std::string nodes = graph_.describe();
    if (!(std::ofstream(path) << nodes << std::flush)) fail(AB_ERROR_RUNTIME, "cannot write ", path);
  }

 private:
  Graph graph_;
};

}  // namespace

void Graph::begin_capture(PoolId pool, ab_graph_capture_mode mode) {
  Stream& stream = current_stream(resolve_device(-1));
  if (capture_ || program_) {
    fail(AB_ERROR_CAPTURE, "this graph already holds a capture: reset it, or capture into a new one");
  }
  if (stream.id == 0) {
    fail(AB_ERROR_CAPTURE, "NPU graphs must be captured on a non-default stream; they may be replayed on any");
  }
  if (simulator->settings.task_queue == 2) {
    fail(AB_ERROR_CAPTURE, "graphs cannot be captured with TASK_QUEUE_ENABLE=2: set it to 1 or 0");
  }
  if (pool == 0) pool = new_pool();
  retain_pool(pool);
  try {
    capture_ = Capture::begin(stream, pool, mode);
  } catch (...) {
    release_pool(pool);
    throw;
  }
  pool_ = pool;
  device_ = stream.device;
}

void Graph::end_capture() {
  if (!capture_) fail(AB_ERROR_CAPTURE, "capture_end was called with no capture in progress");
  if (&current_stream(device_) != capture_->origin) {
    fail(AB_ERROR_CAPTURE, "a capture must end on the same stream that it began on, ",
         stream_name(capture_->origin->key()));
  }
  const auto capture = std::exchange(capture_, nullptr);
  if (const Stream* forked = capture->end()) {
    reset();
    fail(AB_ERROR_CAPTURE, stream_name(forked->key()), " was forked from the capture and not joined back (error code ",
         "107025). Before the end, make ", stream_name(capture->origin->key()), " wait for it with wait_stream.");
  }
  program_ = capture->program;
  poison_results(capture->id);
}

// Captured work has not run, so what it allocated must not look computed.
void Graph::poison_results(uint64_t capture) {
  for (const Node& node : *program_) {
    if (!node.task) continue;
    for (const auto& allocation : node.task->allocations()) {
      if (allocation->diversion != capture || allocation->block == nullptr || !allocation->draft.empty()) continue;
      auto* bytes = static_cast<char*>(allocation->host.mutable_data());
      allocation->draft.assign(bytes, allocation->host.nbytes());
      std::memset(bytes, kPoison, allocation->host.nbytes());
      drafted_.push_back(allocation);
    }
  }
}

void Graph::drop_drafts() {
  const std::lock_guard held(drafted_mutex_);
  for (const auto& allocation : drafted_) std::string().swap(allocation->draft);
  drafted_.clear();
}

void Graph::replay() {
  check_captured("replay");
  drop_drafts();
  Stream& stream = current_stream(device_);
  bool in_turn;
  {
    const auto held = lock();
    if (stream.capture || stream.update) {
      fail(AB_ERROR_CAPTURE, "a graph cannot be replayed on ", stream_name(stream.key()),
           " during a capture or a task update");
    }
    simulator->host_time = std::max(simulator->host_time + kLaunchCost, stream.lane.time - kMaxHostLead);
    in_turn = stream.blocked;
  }
  Replay replay(program_, stream);
  if (in_turn || std::ranges::any_of(*program_, [](const Node& node) { return node.kind != Node::kTask; })) {
    submit(stream, std::move(replay));
  } else {
    replay();
  }
}

void Graph::reset() {
  if (capture_) std::exchange(capture_, nullptr)->end();
  drop_drafts();
  program_ = nullptr;
  if (pool_ != 0 && pool_use_count(pool_) > 0) release_pool(pool_);  // A caller may have released it once too often.
  pool_ = 0;
}

PoolId Graph::pool() const {
  check_captured("pool");
  return pool_;
}

std::string Graph::describe() const {
  check_captured("debug_dump");
  constexpr const char* kKinds[] = {"operator", "wait", "record", "reset"};
  const auto held = lock();
  Json nodes = Json::array();
  for (const Node& node : *program_) {
    Json item = Json::object().set("kind", kKinds[node.kind]).set("stream", node.stream % kStreamIds);
    if (node.task) item.set("name", node.task->op().name);
    if (node.group != 0) item.set("task_group", node.group);
    nodes.add(item);
  }
  return nodes.str();
}

void Graph::check_captured(std::string_view action) const {
  if (!program_) fail(AB_ERROR_CAPTURE, action, " was called without a preceding successful capture");
}

void register_accelerator_graph() {
  at::GraphImplRegistry()->Register(c10::DeviceTypeName(kNpu, /*lower_case=*/false),
                                    [](at::GraphImplArgs) { return std::make_unique<AcceleratorGraph>(); });
}

}  // namespace ab::device
