#include "npu/simulator/graphs/graph.h"

#include <cstring>

#include "core/handles/error.h"
#include "npu/simulator/memory/incoming.h"
#include "npu/simulator/memory/poison.h"
#include "npu/simulator/memory/values.h"

namespace ab::device {
namespace {

// One run through a program. It stops at a wait for an external event, and goes on from there when called again.
class Replay {
 public:
  Replay(std::shared_ptr<Program> program, Stream& stream, ReplayContext context)
      : program_(std::move(program)), stream_(&stream), context_(std::move(context)) {}

  bool operator()() {
    if (next_ == 0) {
      const auto held = lock();
      start_ = std::max(stream_->lane.time, simulator->host_time);
    }
    for (; next_ < program_->size(); ++next_) {
      const Node& node = (*program_)[next_];
      if (node.flag) {
        if (!step_flag(node)) return false;
        continue;
      }
      // Work from the capturing stream is shown on the replaying stream. Forked streams keep their own tracks.
      const StreamKey track = node.stream == program_->front().stream ? stream_->key() : node.stream;
      const std::pair place(track, start_ + node.start);
      node.group == 0 ? node.task->run(*stream_, place, context_) : current_task(node)->run(*stream_, place, context_);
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
    if (node.step == Flag::kSet) node.flag->set(stream_->lane);
    if (node.step == Flag::kClear) node.flag->clear();
    if (node.step == Flag::kWait && !node.flag->take(stream_->lane)) return false;
    start_ = std::max(start_, stream_->lane.time - node.start);
    return true;
  }

  std::shared_ptr<Program> program_;
  Stream* stream_;
  ReplayContext context_;
  size_t next_ = 0;
  Nanos start_ = 0;
};

}  // namespace

// Everything that one capture holds. The last owner releases it, and may be a replay on another thread.
struct Graph::Contents {
  explicit Contents(PoolId given) : pool(given != 0 ? given : new_pool()) { retain_pool(pool); }

  ~Contents() {
    if (recording) recording->finish();
    drop_drafts();
    try {
      release_pool(pool);
    } catch (const Error&) {
      // The user has already released the pool once too often.
    }
  }

  // Captured work has not run, so what it allocated must not look computed. The lock must be held.
  void poison_results(uint64_t capture) {
    for (const Node& node : *program) {
      if (!node.task) continue;
      for (const auto& allocation : node.task->allocations()) {
        if (allocation->diversion != capture || allocation->block == nullptr || !allocation->draft.empty()) continue;
        if (lacks_values(allocation->host)) continue;
        auto* bytes = static_cast<char*>(allocation->host.mutable_data());
        allocation->draft.assign(bytes, allocation->host.nbytes());
        std::memset(bytes, kPoison, allocation->host.nbytes());
        drafted.push_back(allocation);
      }
    }
  }

  // The lock must be held.
  void find_outside_memory(uint64_t capture) {
    std::set<const Allocation*> seen;
    for (const Node& node : *program) {
      // Skip tasks in a group, since an update may give them other arguments.
      if (!node.task || node.group != 0) continue;
      for (const auto& allocation : node.task->allocations()) {
        Allocation& root = allocation->root();
        if (root.diversion != capture && seen.insert(&root).second) outside.emplace_back(&root, node.task->actor());
      }
    }
  }

  // A card replays into the captured addresses even if they now belong to another tensor. This reports that case.
  void check_outside_memory() const {
    for (const auto& [allocation, actor] : outside) {
      if (allocation->has_incoming) await_incoming(*allocation, Region::dense(0, allocation->host.nbytes()));
    }
    std::unique_lock held(simulator->mutex);
    for (const auto& [allocation, actor] : outside) {
      if (allocation->block != nullptr || allocation->freed_address == 0) continue;
      const uint64_t end = allocation->freed_address + allocation->host.nbytes();
      const Block* block = allocator_of(allocation->device).block_at(allocation->freed_address);
      while (block != nullptr && block->state != Block::kAllocated && block->address + block->size < end)
        block = block->next;
      if (block != nullptr && block->state != Block::kAllocated) continue;
      const std::string now =
          block == nullptr
              ? "has since been given back to the device"
              : "now belongs to a tensor made" + (block->site.location != nullptr ? block->site.clause() : " later");
      held.unlock();
      return report_limit(
          "NPUGraph.replay",
          c10::str(actor.op, actor.site.clause(), " was captured with a tensor that has been freed, and whose memory ",
                   now, ". A card would use that memory all the same: keep the tensor alive as long as the graph"));
    }
  }

  void drop_drafts() {
    std::vector<c10::intrusive_ptr<Allocation>> dropped;
    const auto held = lock();
    dropped.swap(drafted);
    for (const auto& allocation : dropped) std::string().swap(allocation->draft);
  }

  const PoolId pool;
  DeviceIndex device = 0;
  std::shared_ptr<Recording> recording;  // Set until the capture ends.
  std::shared_ptr<Program> program;      // Set once the capture has ended.
  bool has_flags = false;
  std::vector<std::pair<Allocation*, Actor>> outside;  // Memory that it did not allocate, with its first user.
  std::map<std::shared_ptr<GeneratorState>, uint64_t> random_offsets;
  std::vector<c10::intrusive_ptr<Allocation>> drafted;  // Guarded by the lock.
};

void Graph::begin_capture(PoolId pool, ab_graph_capture_mode mode) {
  Stream& stream = current_stream(resolve_device(-1));
  const auto contents = std::make_shared<Contents>(pool);
  contents->device = stream.device;
  contents->recording = std::make_shared<Recording>(stream, contents->pool, mode);
  const auto held = lock();
  if (open_ || captured_) {
    fail(AB_ERROR_CAPTURE, "this graph already holds a capture: reset it, or capture into a new one");
  }
  if (stream.id == 0) {
    fail(AB_ERROR_CAPTURE, "NPU graphs must be captured on a non-default stream; they may be replayed on any");
  }
  if (simulator->settings.task_queue == 2) {
    fail(AB_ERROR_CAPTURE, "graphs cannot be captured with TASK_QUEUE_ENABLE=2: set it to 1 or 0");
  }
  contents->recording->begin();
  open_ = contents;
}

void Graph::end_capture() {
  std::shared_ptr<Contents> contents, replaced;
  {
    const auto held = lock();
    if (!open_ || !find_capture(open_->recording->id)) {
      fail(AB_ERROR_CAPTURE, "capture_end was called with no capture in progress");
    }
    if (const Stream* origin = open_->recording->origin; &current_stream(origin->device) != origin) {
      fail(AB_ERROR_CAPTURE, "a capture must end on the same stream that it began on, ", stream_name(origin->key()));
    }
    contents.swap(open_);
  }
  const auto recording = std::exchange(contents->recording, nullptr);
  if (const Stream* forked = recording->finish()) {
    fail(AB_ERROR_CAPTURE, stream_name(forked->key()), " was forked from the capture and not joined back (error code ",
         "107025). Before the end, make ", stream_name(recording->origin->key()), " wait for it with wait_stream.",
         stream_origin(forked->key()));
  }
  const auto held = lock();
  contents->program = recording->program;
  contents->has_flags = std::ranges::any_of(*contents->program, [](const Node& node) { return node.flag != nullptr; });
  contents->random_offsets = recording->random_offsets;
  contents->poison_results(recording->id);
  contents->find_outside_memory(recording->id);
  replaced = std::exchange(captured_, contents);
}

void Graph::replay() {
  const auto contents = captured("replay");
  check_not_forked();
  contents->check_outside_memory();
  contents->drop_drafts();
  Stream& stream = current_stream(contents->device);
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
  ReplayContext context{current_site().location};
  for (const auto& [generator, used] : contents->random_offsets) {
    context.generators[generator.get()] = {generator->seed, generator->offset.fetch_add(used)};
  }
  Replay replay(contents->program, stream, std::move(context));
  if (in_turn || contents->has_flags) {
    submit(stream, std::move(replay));
  } else {
    replay();
  }
}

void Graph::reset() {
  std::shared_ptr<Contents> open, captured;
  const auto held = lock();
  open.swap(open_);
  captured.swap(captured_);
}

PoolId Graph::pool() const { return captured("pool")->pool; }

std::shared_ptr<const Program> Graph::program(std::string_view action) const { return captured(action)->program; }

std::shared_ptr<Graph::Contents> Graph::captured(std::string_view action) const {
  const auto held = lock();
  if (!captured_) fail(AB_ERROR_CAPTURE, action, " was called without a preceding successful capture");
  return captured_;
}

}  // namespace ab::device
