#include "npu/simulator/streams/capture.h"

#include "core/handles/error.h"

namespace ab::device {
namespace {

auto& open_captures = *new std::map<uint64_t, std::shared_ptr<Capture>>;

}  // namespace

void Capture::begin() {
  id = ++simulator->last_id;
  join(*origin);
  open_captures[id] = shared_from_this();
}

const Stream* Capture::end() {
  const Stream* forked = nullptr;
  if (open_captures.erase(id) == 0) return forked;
  for (auto& [stream, branch] : branches) {
    if (!lane(*origin).follows({stream->key(), branch.last_work}, Clock())) forked = stream;
    stream->capture = nullptr;
    refresh_diversion(*stream);
  }
  return forked;
}

Lane& Capture::join(Stream& stream) {
  if (stream.capture.get() != this) {
    if (stream.capture || stream.update) {
      fail(AB_ERROR_CAPTURE, stream_name(stream.key()), " is already part of another capture or of a task update");
    }
    branches.emplace(&stream, Branch{Lane(stream.key())});
    stream.capture = shared_from_this();
    refresh_diversion(stream);
  }
  return lane(stream);
}

std::shared_ptr<Capture> find_capture(uint64_t id) {
  const auto found = open_captures.find(id);
  return found == open_captures.end() ? nullptr : found->second;
}

bool capture_restricts_this_thread() {
  return std::ranges::any_of(open_captures, [](const auto& entry) {
    const Capture& capture = *entry.second;
    return capture.mode == AB_GRAPH_CAPTURE_GLOBAL ||
           (capture.mode == AB_GRAPH_CAPTURE_THREAD_LOCAL && capture.thread == std::this_thread::get_id());
  });
}

}  // namespace ab::device
