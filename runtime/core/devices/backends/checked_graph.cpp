// A backend's graph has no lock, and reports misuse as a plain error or not at all.
#include <c10/core/StreamGuard.h>

#include <unordered_set>

#include "core/devices/backends/backends.h"
#include "core/handles/error.h"

namespace ab {
namespace {

struct Origins {
  std::mutex mutex;
  std::unordered_set<c10::Stream> streams;
};

Origins& origins() {
  static auto* const instance = new Origins;
  return *instance;
}

// A driver's refusal of what was captured is an error of the capture. Running out of memory is not.
template <class Step>
void as_part_of_capture(Step step) {
  try {
    step();
  } catch (const c10::OutOfMemoryError&) {
    throw;
  } catch (const c10::Error& error) {
    fail(AB_ERROR_CAPTURE, error.what_without_backtrace());
  }
}

class CheckedGraph final : public EagerGraphImpl {
 public:
  CheckedGraph(Backend& backend, std::unique_ptr<GraphImpl> graph) : backend_(backend), graph_(std::move(graph)) {}
  ~CheckedGraph() override { abandon(); }

  void capture_begin(c10::MempoolId_t pool, CaptureMode mode) override {
    const std::lock_guard lock(mutex_);
    if (origin_ || captured_) {
      fail(AB_ERROR_CAPTURE, "this graph already holds a capture: reset it, or capture into a new one");
    }
    const c10::Stream stream = backend_.guard().getStream(backend_.guard().getDevice());
    if (stream == backend_.guard().getDefaultStream(stream.device())) {
      fail(AB_ERROR_CAPTURE, "graphs must be captured on a non-default stream; they may be replayed on any");
    }
    if (is_origin_of_capture(stream)) fail(AB_ERROR_CAPTURE, "the current stream is already being captured");
    as_part_of_capture([&] { graph_->capture_begin(pool, mode); });
    origin_ = stream;
    const std::lock_guard listed(origins().mutex);
    origins().streams.insert(stream);
  }

  void capture_end() override {
    const std::lock_guard lock(mutex_);
    if (!origin_) fail(AB_ERROR_CAPTURE, "capture_end was called with no capture in progress");
    if (backend_.guard().getStream(origin_->device()) != *origin_) {
      fail(AB_ERROR_CAPTURE, "a capture must end on the same stream that it began on");
    }
    as_part_of_capture([&] { end(); });
    captured_ = true;
  }

  void replay() override {
    const std::lock_guard lock(mutex_);
    require_capture("replay");
    graph_->replay();
  }

  void reset() override {
    const std::lock_guard lock(mutex_);
    abandon();
    captured_ = false;
    graph_->reset();
  }

  c10::MempoolId_t pool() const override {
    const std::lock_guard lock(mutex_);
    require_capture("pool");
    return graph_->pool();
  }

 private:
  void require_capture(const char* action) const {
    if (!captured_) fail(AB_ERROR_CAPTURE, action, " was called without a preceding successful capture");
  }

  void end() {
    const c10::Stream stream = *std::exchange(origin_, std::nullopt);
    {
      const std::lock_guard listed(origins().mutex);
      origins().streams.erase(stream);
    }
    const c10::StreamGuard on_origin(stream);
    graph_->capture_end();
  }

  void abandon() noexcept {
    try {
      if (origin_) end();
    } catch (const std::exception&) {
      // The stream has left the capture all the same, and what was captured is not wanted.
    }
  }

  Backend& backend_;
  const std::unique_ptr<GraphImpl> graph_;
  mutable std::mutex mutex_;
  std::optional<c10::Stream> origin_;  // Set while a capture is open.
  bool captured_ = false;
};

}  // namespace

std::unique_ptr<GraphImpl> checked_graph(Backend& backend, std::unique_ptr<GraphImpl> graph) {
  return std::make_unique<CheckedGraph>(backend, std::move(graph));
}

bool is_origin_of_capture(c10::Stream stream) {
  const std::lock_guard listed(origins().mutex);
  return origins().streams.contains(stream);
}

}  // namespace ab
