#include "npu/simulator/base/site.h"

#include <ATen/SequenceNumber.h>
#include <torch/csrc/autograd/function.h>

#include <cstring>
#include <thread>

namespace ab::device {
namespace {

using LocationKey = std::tuple<int, std::string_view, std::string_view>;

// Never destroyed: tensors are still freed while the process exits.
auto& locations = *new std::map<LocationKey, const Location*>;
auto& stream_origins = *new std::map<StreamKey, const Location*>;

struct Hook {
  Locator locator;
  void* context;
};
std::atomic<const Hook*> hook = nullptr;
std::atomic<int> running_locators = 0;

thread_local const Location* thread_location = nullptr;

// The lines of this thread's latest autograd nodes, by their sequence numbers.
struct Forward {
  uint64_t node = ~uint64_t{0};
  const Location* location = nullptr;
};
constexpr size_t kForwards = 1 << 15;
thread_local std::unique_ptr<Forward[]> forwards;

const Location* forward_of(const torch::autograd::Node& node) {
  if (forwards && node.thread_id() == at::RecordFunction::currentThreadId()) {
    const Forward& forward = forwards[node.sequence_nr() % kForwards];
    if (forward.node == node.sequence_nr()) return forward.location;
  }
  return nullptr;
}

std::string file_and_line(const Location& location) { return c10::str(location.file, ":", location.line); }

}  // namespace

std::string Site::clause() const {
  const std::string at = location != nullptr ? " at " + file_and_line(*location) : "";
  if (kind == kDirect) return at;
  const std::string of = origin != nullptr ? " of " + file_and_line(*origin) : "";
  return at + (kind == kBackward ? " (in the backward pass" : " (in a replay") + of + ")";
}

Site current_site() {
  if (hook.load(std::memory_order_relaxed) != nullptr) {
    ++running_locators;
    if (const Hook* current = hook) current->locator(current->context);
    --running_locators;
  }
  const auto node = torch::autograd::get_current_node();
  return node ? Site{thread_location, forward_of(*node), Site::kBackward} : Site{thread_location};
}

void note_forward(const Site& site) {
  if (site.location == nullptr) return;
  if (!forwards) forwards = std::make_unique<Forward[]>(kForwards);
  const uint64_t node = at::sequence_number::peek() - 1;
  if (Forward& forward = forwards[node % kForwards]; forward.node != node) forward = {node, site.location};
}

void set_location(const char* file, int line, const char* function) {
  const Location*& current = thread_location;
  if (file == nullptr) {
    current = nullptr;
    return;
  }
  if (function == nullptr) function = "";
  if (current != nullptr && current->line == line && std::strcmp(current->file.c_str(), file) == 0 &&
      std::strcmp(current->function.c_str(), function) == 0) {
    return;
  }
  const LocationKey key(line, file, function);
  const auto key_of = [](const Location& known) { return LocationKey(known.line, known.file, known.function); };
  const std::lock_guard held(leaf_mutex);
  auto found = locations.find(key);
  if (found == locations.end()) {
    const auto* made = new Location{file, line, function};
    found = locations.emplace(key_of(*made), made).first;
  }
  current = found->second;
}

void set_locator(Locator locator, void* context) {
  static std::mutex one_at_a_time;
  const std::lock_guard held(one_at_a_time);
  const std::unique_ptr<const Hook> old(hook.exchange(nullptr));
  while (running_locators != 0) std::this_thread::yield();
  if (locator != nullptr) hook = new Hook{locator, context};
}

void forget_locator_calls() { running_locators = 0; }

std::string stream_label(StreamKey key) {
  const StreamKind kind = kind_of(key);
  return c10::str("stream ", key % kStreamIds,
                  kind == StreamKind::kDefault ? " (default)"
                  : kind == StreamKind::kHccl  ? " (hccl)"
                                               : "");
}

std::string stream_name(StreamKey key) { return c10::str(stream_label(key), " of npu:", key / kStreamIds); }

std::string stream_origin(StreamKey key) {
  const std::lock_guard held(leaf_mutex);
  const Location* origin = stream_origins[key];
  return origin == nullptr ? "" : c10::str(" Stream ", key % kStreamIds, " was made at ", file_and_line(*origin), ".");
}

void set_stream_origin(StreamKey key, const Location* location) {
  const std::lock_guard held(leaf_mutex);
  stream_origins[key] = location;
}

}  // namespace ab::device
