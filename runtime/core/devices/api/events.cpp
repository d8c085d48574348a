#include "core/devices/accelerators.h"
#include "core/devices/api/objects.h"

namespace ab {

DeviceEvent::DeviceEvent(c10::Device device, ab_event_flags flags)
    : backend_(started_backend_of(device)), timing_(flags & AB_EVENT_TIMING), index_(device.index()) {
  constexpr int kAllFlags = AB_EVENT_TIMING | AB_EVENT_EXTERNAL;
  if (flags < 0 || flags > kAllFlags) {
    fail(AB_ERROR_VALUE, "argument 'flags' is ", flags, ", but must be from 0 to ", kAllFlags);
  }
  if (timing_ && is_host(device)) fail(AB_ERROR_UNAVAILABLE, "the events of ", device.type(), " have no timing");
  if (flags & AB_EVENT_EXTERNAL) native_ = backend_.new_external_event(flags);
}

DeviceEvent::~DeviceEvent() {
  if (native_) backend_.guard().destroyEvent(native_, index_);
}

void DeviceEvent::check_type(c10::Stream stream) const {
  if (stream.device_type() == backend_.type) return;
  fail(AB_ERROR_VALUE, "an event of ", device_name(device()), " cannot be used with a stream of ",
       device_name(stream.device()));
}

void DeviceEvent::record(c10::Stream stream) {
  check_type(stream);
  if (is_host(stream.device())) return;
  const c10::DeviceIndex index = stream.device_index();
  if (c10::DeviceIndex bound = -1; !index_.compare_exchange_strong(bound, index) && bound != index) {
    fail(AB_ERROR_VALUE, "an event of ", device_name(device()), " cannot be recorded on a stream of ",
         device_name(stream.device()));
  }
  // 2.16 renames these two, and keeps their numbers.
  const auto flag = static_cast<c10::EventFlag>(timing_);
  const auto& guard = backend_.guard();
  void* known = native_;
  void* recorded = known;
  guard.record(&recorded, stream, index, flag);
  if (known || native_.compare_exchange_strong(known, recorded)) return;
  // Another thread's first record came sooner, and made the event that stays.
  guard.destroyEvent(recorded, index);
  guard.record(&known, stream, index, flag);
}

void DeviceEvent::block(c10::Stream stream) const {
  check_type(stream);
  if (native_) backend_.guard().block(native_, stream);
}

bool DeviceEvent::query() const { return !native_ || backend_.guard().queryEvent(native_); }

void DeviceEvent::synchronize() const {
  if (native_) backend_.guard().synchronizeEvent(native_);
}

void DeviceEvent::require_time(const char* role) const {
  if (!timing_) fail(AB_ERROR_VALUE, role, " was not created with enable_timing");
  if (!native_) fail(AB_ERROR_RUNTIME, role, " must be recorded first, outside any capture");
}

double DeviceEvent::milliseconds_until(const DeviceEvent& end) const {
  if (&end.backend_ != &backend_) {
    fail(AB_ERROR_VALUE, "the events are of ", device_name(device()), " and of ", device_name(end.device()));
  }
  require_time("the start event");
  end.require_time("the end event");
  synchronize();
  end.synchronize();
  return backend_.guard().elapsedTime(native_, end.native_, index_);
}

}  // namespace ab

using namespace ab;

ab_error* ab_device_new_event(ab_event* result, ab_device device, ab_event_flags flags) {
  return guarded(__func__, [&] { give_new(result, split_device(device, "device"), flags); });
}

void ab_event_free(ab_event event) { retire(event); }

ab_error* ab_event_record(ab_event event, ab_stream stream) {
  return guarded(__func__, [&] {
    DeviceEvent& self = in::object(event, "event");
    self.record(given_or_current(stream, self.device().type()));
  });
}

ab_error* ab_event_wait(ab_event event, ab_stream stream) {
  return guarded(__func__, [&] {
    const DeviceEvent& self = in::object(event, "event");
    self.block(given_or_current(stream, self.device().type()));
  });
}

ab_error* ab_event_query(int* result, ab_event event) {
  return guarded(__func__, [&] { out::put(result, in::object(event, "event").query()); });
}

ab_error* ab_event_synchronize(ab_event event) {
  return guarded(__func__, [&] { in::object(event, "event").synchronize(); });
}

ab_error* ab_event_elapsed_time(double* result, ab_event start, ab_event end) {
  return guarded(__func__,
                 [&] { out::put(result, in::object(start, "start").milliseconds_until(in::object(end, "end"))); });
}

ab_error* ab_event_device(ab_device* result, ab_event event) {
  return guarded(__func__, [&] { give(in::object(event, "event").device(), out::Device(result)); });
}

ab_error* ab_event_device_index(int* result, ab_event event) {
  return guarded(__func__, [&] { out::put(result, in::object(event, "event").device().index()); });
}
