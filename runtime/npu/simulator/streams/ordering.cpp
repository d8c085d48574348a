#include "npu/simulator/streams/ordering.h"

#include "core/handles/error.h"
#include "npu/simulator/streams/capture.h"

namespace ab::device {
namespace {

// Guarded by the lock. It rises whenever something happens that a blocked stream could be waiting for.
uint64_t signals = 0;

// Ends the lane's epoch. `earliest` is the host's time, which a capture does not follow.
Marker mark(Lane& lane, Nanos earliest) {
  lane.time = std::max(lane.time, earliest);
  Marker marker{.reached = true, .clock = lane.seen, .time = lane.time};
  marker.clock.include(lane.now);
  ++lane.now.epoch;
  ++signals;
  return marker;
}

Marker mark_now(Stream& stream) {
  const auto held = lock();
  return mark(stream.lane, simulator->host_time);
}

void follow(Lane& lane, const Marker& marker) {
  lane.seen.join(marker.clock);
  lane.time = std::max(lane.time, marker.time);
}

// The host learns that the marker has been passed.
void arrive(const Marker& marker) {
  std::string race;
  {
    const auto held = lock();
    simulator->host.join(marker.clock);
    simulator->host_time = std::max(simulator->host_time, marker.time);
    race = simulator->after_host_wait();
  }
  report_race(race);
}

// Each poll lets half of the remaining time pass, so a polling loop sees false at least once and ends soon.
bool poll(const Marker& marker) {
  {
    const auto held = lock();
    const Nanos remaining = marker.time - simulator->host_time;
    if (!marker.reached || remaining > 0) {
      simulator->host_time += std::max(kPollCost, remaining / 2);
      return false;
    }
  }
  arrive(marker);
  return true;
}

[[noreturn]] void fail_blocked(std::string_view action, std::string_view what) {
  fail(AB_ERROR_RUNTIME, action, " would wait for ever: ", what,
       " is held up by a wait for an ExternalEvent that has not been recorded. Record the event first.");
}

// The lock must be held.
void check_not_captured(const Stream& stream, std::string_view action, Wait wait) {
  if (!stream.capture) return;
  fail(AB_ERROR_CAPTURE, action, wait == Wait::kBlockingCopy ? " is a blocking copy" : " makes the host wait", ", but ",
       stream_name(stream.key()), " is being captured into a graph, so its work has not run (error code ",
       static_cast<int>(wait), "). Move the call out of the capture.");
}

void check_can_finish(const Stream& stream, std::string_view action, Wait wait) {
  check_not_captured(stream, action, wait);
  if (stream.blocked) fail_blocked(action, stream_name(stream.key()));
}

void apply_sync_debug_mode(std::string_view action) {
  const ab_npu_check_mode mode = simulator->sync_debug_mode;
  if (mode == AB_NPU_CHECK_ERROR) fail(AB_ERROR_RUNTIME, "called a synchronizing NPU operation: ", action);
  if (mode == AB_NPU_CHECK_WARN) TORCH_WARN("called a synchronizing NPU operation: ", action);
}

// Submits a step that runs with the simulator's lock held.
template <typename Step>
void submit_locked(Stream& stream, Step step) {
  submit(stream, [step] {
    const auto held = lock();
    return step();
  });
}

// Guarded by the backlog's mutex.
auto& held_streams = *new std::vector<Stream*>;

// The lock must be held.
void add_to_marker(Marker& all, Stream& stream) {
  if (stream.lane.time == 0) return;  // Leaving out an unused stream keeps clocks short.
  all.clock.join(stream.lane.seen);
  all.clock.include(stream.lane.now);
  all.time = std::max(all.time, stream.lane.time);
  ++stream.lane.now.epoch;
}

// Runs as much of the backlog as can run, and moves that to `finished`.
void drain(Stream& stream, std::list<Work>& finished, std::exception_ptr& error) {
  while (!stream.backlog.empty()) {
    try {
      if (!stream.backlog.front()()) break;
    } catch (...) {
      if (!error) error = std::current_exception();
    }
    finished.splice(finished.end(), stream.backlog, stream.backlog.begin());
  }
}

}  // namespace

void refresh_diversion(Stream& stream) {
  stream.diversion = stream.capture ? stream.capture->id : stream.update || stream.blocked ? ++simulator->last_id : 0;
}

void submit(Stream& stream, Work work) {
  std::list<Work> finished;  // It owns tensors, so it must outlive the locks.
  std::exception_ptr error;
  const std::lock_guard in_order(simulator->backlog_mutex);
  if (stream.backlog.empty()) held_streams.push_back(&stream);
  stream.backlog.push_back(std::move(work));

  const auto read_signals = [] {
    const auto held = lock();
    return signals;
  };
  for (uint64_t before = ~uint64_t{0}; before != read_signals();) {
    before = read_signals();
    std::erase_if(held_streams, [&](Stream* candidate) {
      const size_t count = finished.size();
      drain(*candidate, finished, error);
      const auto held = lock();
      const bool was_blocked = std::exchange(candidate->blocked, !candidate->backlog.empty());
      if (!was_blocked || finished.size() != count) refresh_diversion(*candidate);
      return !candidate->blocked;
    });
    if (held_streams.empty()) break;
  }
  if (error) std::rethrow_exception(error);
}

void drop_backlogs() {
  std::list<Work> dropped;  // It owns tensors, so it must outlive the locks.
  const std::lock_guard in_order(simulator->backlog_mutex);
  const auto held = lock();
  for (Stream* stream : std::exchange(held_streams, {})) {
    dropped.splice(dropped.end(), stream->backlog);
    stream->blocked = false;
    refresh_diversion(*stream);
  }
}

void Flag::set(Lane& lane) { last_set_ = signal_ = mark(lane, simulator->host_time); }

bool Flag::take(Lane& lane) {
  if (!signal_.reached) return false;
  follow(lane, signal_);
  clear();
  return true;
}

Event::Event(ab_event_flags flags)
    : timing_(flags & AB_EVENT_TIMING), flag_(flags & AB_EVENT_EXTERNAL ? std::make_shared<Flag>() : nullptr) {}

void Event::record(Stream& stream) {
  auto marker = std::make_shared<Marker>();
  {
    const auto held = lock();
    if (device_ != -1 && device_ != stream.device) {
      fail(AB_ERROR_VALUE, "an event of npu:", +device_, " cannot be recorded on ", stream_name(stream.key()));
    }
    device_ = stream.device;
    waited_ = false;
    if (flag_ && stream.capture) return stream.capture->add_flag_step(stream, Flag::kSet, flag_);
    marker_ = marker;
    if (stream.capture) {
      *marker = mark(stream.capture->lane(stream), 0);
      marker->capture = stream.capture->id;
      return;
    }
    if (!flag_ && !stream.blocked) {
      *marker = mark(stream.lane, simulator->host_time);
      return;
    }
  }
  submit_locked(stream, [&stream, marker, flag = flag_] {
    if (flag) flag->set(stream.lane);
    *marker = flag ? flag->last_set() : mark(stream.lane, simulator->host_time);
    return true;
  });
}

void Event::block(Stream& stream) {
  std::shared_ptr<const Marker> marker;
  {
    const auto held = lock();
    if (flag_) {
      if (std::exchange(waited_, true)) {
        fail(AB_ERROR_RUNTIME, "this ExternalEvent was already waited for: one record serves one wait, so record or ",
             "reset it before the next");
      }
      if (stream.capture) return stream.capture->add_flag_step(stream, Flag::kWait, flag_);
    } else {
      marker = marker_;
      if (!marker) return;
      if (marker->capture != 0) {
        // Once its capture has ended, a captured event has no work to wait for.
        if (const auto capture = find_capture(marker->capture)) follow(capture->join(stream), *marker);
        return;
      }
      // Nothing runs during a capture, so nothing in it has to wait for work outside.
      if (stream.capture) return note_guess("In a capture, a wait for an event from outside it does nothing.");
      if (marker->reached && !stream.blocked) return follow(stream.lane, *marker);
    }
  }
  submit_locked(stream, [&stream, marker, flag = flag_] {
    if (flag) return flag->take(stream.lane);
    if (marker->reached) follow(stream.lane, *marker);
    return marker->reached;
  });
}

void Event::reset(Stream& stream) {
  if (!flag_) fail(AB_ERROR_VALUE, "only an ExternalEvent can be reset");
  {
    const auto held = lock();
    waited_ = false;
    if (stream.capture) return stream.capture->add_flag_step(stream, Flag::kClear, flag_);
  }
  submit_locked(stream, [flag = flag_] {
    flag->clear();
    return true;
  });
}

// An event with no work before it counts as already reached.
Marker Event::latest(std::string_view action) const {
  const auto held = lock();
  if (marker_ && marker_->capture != 0 && find_capture(marker_->capture)) {
    fail(AB_ERROR_CAPTURE, action,
         " needs an event that was recorded outside the graph capture: captured work has not run");
  }
  if (flag_ && (!marker_ || marker_->reached)) return flag_->last_set();
  return marker_ && marker_->capture == 0 ? *marker_ : Marker{.reached = true};
}

bool Event::query() const { return poll(latest("Event.query")); }

void Event::synchronize() const {
  const Marker marker = latest("Event.synchronize");
  if (!marker.reached) fail_blocked("Event.synchronize", "the event");
  arrive(marker);
}

Nanos Event::recorded_time(std::string_view role) const {
  if (!timing_) fail(AB_ERROR_VALUE, role, " was not created with enable_timing");
  {
    const auto held = lock();
    if (!marker_ || marker_->capture != 0) fail(AB_ERROR_RUNTIME, role, " must be recorded first, outside any capture");
  }
  synchronize();
  return latest(role).time;
}

double Event::milliseconds_until(const Event& end) const {
  note_guess("Elapsed times come from a model of round figures, and predict nothing.");
  const Nanos start = recorded_time("the start event");
  return static_cast<double>(end.recorded_time("the end event") - start) / 1e6;
}

void wait_stream(Stream& stream, Stream& other) {
  Event event;
  event.record(other);
  event.block(stream);
}

void check_may_wait(Stream& stream, std::string_view action, Wait wait) {
  {
    const auto held = lock();
    check_can_finish(stream, action, wait);
    if (wait == Wait::kBlockingCopy && capture_restricts_this_thread()) {
      fail(AB_ERROR_CAPTURE, action,
           " is a blocking copy, which the error mode of a graph capture in progress forbids ",
           "on any stream (error code 107030). Move it out of the capture, or capture in the relaxed mode.");
    }
  }
  apply_sync_debug_mode(action);
}

bool may_wait_as_a_card(Stream& stream, std::string_view subject, std::string_view why) {
  const char* obstacle = [&] {
    const auto held = lock();
    return stream.capture   ? "a graph capture forbids (error code 107027)"
           : stream.blocked ? "would last for ever while the stream waits for an ExternalEvent"
                            : nullptr;
  }();
  if (obstacle != nullptr) report_limit(subject, c10::str("on a card ", why, " makes the host wait, which ", obstacle));
  if (stream.diversion != 0) return false;
  apply_sync_debug_mode(subject);
  return true;
}

void wait_for(Stream& stream) { arrive(mark_now(stream)); }

bool is_capturing(const Stream& stream) {
  const auto held = lock();
  return stream.capture != nullptr;
}

void synchronize(Stream& stream) {
  check_may_wait(stream, "Stream.synchronize");
  wait_for(stream);
}

void synchronize_device(DeviceIndex device) {
  apply_sync_debug_mode("synchronize");
  simulator->before_device_wait();
  wait_for_device(device, "synchronize");
}

void wait_for_device(DeviceIndex device, std::string_view action) {
  Marker all;
  {
    const auto held = lock();
    auto& streams = simulator->devices[device].streams;
    for (const Stream& stream : streams) check_can_finish(stream, action, Wait::kSynchronize);
    for (Stream& stream : streams) add_to_marker(all, stream);
  }
  arrive(all);
}

bool synchronize_what_can_finish() {
  Marker all;
  bool captured = false;
  {
    const auto held = lock();
    for (Device& device : simulator->devices) {
      for (Stream& stream : device.streams) {
        captured |= stream.capture != nullptr;
        if (!stream.capture && !stream.blocked) add_to_marker(all, stream);
      }
    }
  }
  arrive(all);
  return captured;
}

bool query(Stream& stream) {
  Marker marker;
  {
    const auto held = lock();
    check_not_captured(stream, "Stream.query", Wait::kSynchronize);
    if (!stream.blocked) marker = mark(stream.lane, simulator->host_time);
  }
  return poll(marker);
}

}  // namespace ab::device
