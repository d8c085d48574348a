// Ordering: events, waits between streams, and the host's waits for them.
#pragma once

#include <memory>
#include <string_view>

#include "npu/simulator/streams/state.h"

namespace ab::device {

// A place in a stream's work.
struct Marker {
  bool reached = false;  // False while its stream is blocked.
  Clock clock = {};
  Nanos time = 0;
  uint64_t capture = 0;  // The capture that it belongs to, if any.
};

// The device's side of an external event. The lock must be held for each call.
class Flag {
 public:
  enum Step { kWait, kSet, kClear };

  void set(Lane& lane);
  // If it is set, orders the lane after the setter and clears it.
  bool take(Lane& lane);
  void clear() { signal_ = {}; }
  const Marker& last_set() const { return last_set_; }

 private:
  Marker signal_;
  Marker last_set_{.reached = true};
};

class Event {
 public:
  explicit Event(ab_event_flags flags = AB_EVENT_DEFAULT);

  void record(Stream& stream);
  void block(Stream& stream);
  void reset(Stream& stream);
  bool query() const;
  void synchronize() const;
  // Waits for the event and returns its time. `role` names the event in errors.
  Nanos recorded_time(std::string_view role) const;
  double milliseconds_until(const Event& end) const;

 private:
  Marker latest(std::string_view action) const;

  bool timing_;
  DeviceIndex device_ = -1;
  std::shared_ptr<Marker> marker_;
  std::shared_ptr<Flag> flag_;  // Only if it is external.
  bool waited_ = false;
};

void wait_stream(Stream& stream, Stream& other);

// The two ways in which the host may wait. Their numbers are CANN's error codes for doing so in a capture.
enum class Wait { kSynchronize = 107027, kBlockingCopy = 107030 };

// Fails if `action` may not make the host wait for the stream now, and applies the sync debug mode.
void check_may_wait(Stream& stream, std::string_view action, Wait wait = Wait::kSynchronize);
// The same check for a wait that a card makes but the simulator does not need. If waiting is impossible, this reports a
// card's limit and returns false. `why` says what about `subject` makes the host wait.
bool may_wait_as_a_card(Stream& stream, std::string_view subject, std::string_view why);
// Makes the host wait for the stream. Call one of the checks above first.
void wait_for(Stream& stream);
bool is_capturing(const Stream& stream);
void synchronize(Stream& stream);
void synchronize_device(DeviceIndex device);
// Like synchronize_device in the model, but the real thread need not wait for collectives that are under way.
void wait_for_device(DeviceIndex device, std::string_view action);
// Waits for every stream that is neither captured nor held up, and says whether one was captured.
bool synchronize_what_can_finish();
bool query(Stream& stream);

// Does the work in the stream's turn: now, unless the stream is blocked. Then runs whatever that has released, and
// raises the first error among it.
void submit(Stream& stream, Work work);

// Forgets all work that is held up.
void drop_backlogs();

// Brings Stream::diversion up to date. The lock must be held.
void refresh_diversion(Stream& stream);

}  // namespace ab::device
