#include "core/devices/accelerators.h"
#include "core/devices/api/objects.h"

namespace ab {

Backend& started_backend_of(c10::Device device) {
  Backend& backend = backend_of(device);
  backend.start(device.index());
  return backend;
}

c10::Stream new_stream(c10::Device device, int priority) {
  // torch_npu takes every priority but 0 for high, and no backend has one below the usual.
  return started_backend_of(device).guard().getNewStream(with_index(device), std::min(priority, 0));
}

c10::Stream default_stream_of(c10::Device device) {
  if (is_host(device)) return current_stream_of(device);
  return backend_of(device).guard().getDefaultStream(with_index(device));
}

c10::Stream current_stream_of(c10::Device device) { return backend_of(device).guard().getStream(with_index(device)); }

c10::Stream stream_with_id(c10::Device device, int64_t id) {
  return backend_of(device).stream_with_id(with_index(device), id);
}

c10::Stream given_or_current(ab_stream stream, c10::Device device, const char* name) {
  return stream ? in::stream(stream, name) : current_stream_of(device);
}

}  // namespace ab

using namespace ab;

namespace {

template <class Action>
ab_error* with_stream(const char* name, ab_stream given, Action action) {
  return guarded(name, [&] {
    const c10::Stream stream = given_or_current(given, c10::kPrivateUse1);
    action(backend_of(stream.device()), stream);
  });
}

}  // namespace

ab_error* ab_device_new_stream(ab_stream* result, ab_device device, int priority) {
  return guarded(__func__, [&] { give(new_stream(split_device(device, "device"), priority), out::Stream(result)); });
}

ab_error* ab_device_default_stream(ab_stream* result, ab_device device) {
  return guarded(__func__, [&] { give(default_stream_of(split_device(device, "device")), out::Stream(result)); });
}

ab_error* ab_device_current_stream(ab_stream* result, ab_device device) {
  return guarded(__func__, [&] { give(current_stream_of(split_device(device, "device")), out::Stream(result)); });
}

ab_error* ab_device_stream_from_id(ab_stream* result, ab_device device, int64_t id) {
  return guarded(__func__, [&] { give(stream_with_id(split_device(device, "device"), id), out::Stream(result)); });
}

ab_error* ab_device_external_stream(ab_stream* result, ab_device device, uint64_t native_handle) {
  return guarded(__func__, [&] {
    const c10::Device target = with_index(split_device(device, "device"));
    give(backend_of(target).external_stream(target, reinterpret_cast<void*>(native_handle)), out::Stream(result));
  });
}

ab_error* ab_stream_set_current(ab_stream stream) {
  return with_stream(__func__, stream,
                     [](Backend& backend, c10::Stream self) { backend.guard().exchangeStream(self); });
}

ab_error* ab_stream_id(int64_t* result, ab_stream stream) {
  return with_stream(__func__, stream, [&](Backend&, c10::Stream self) { out::put(result, self.id()); });
}

ab_error* ab_stream_device(ab_device* result, ab_stream stream) {
  return with_stream(__func__, stream, [&](Backend&, c10::Stream self) { give(self.device(), out::Device(result)); });
}

ab_error* ab_stream_device_index(int* result, ab_stream stream) {
  return with_stream(__func__, stream, [&](Backend&, c10::Stream self) { out::put(result, self.device_index()); });
}

ab_error* ab_stream_native_handle(uint64_t* result, ab_stream stream) {
  return with_stream(__func__, stream, [&](Backend& backend, c10::Stream self) {
    out::put(result, reinterpret_cast<uintptr_t>(backend.native_handle(self)));
  });
}

ab_error* ab_stream_query(int* result, ab_stream stream) {
  return with_stream(__func__, stream,
                     [&](Backend& backend, c10::Stream self) { out::put(result, backend.guard().queryStream(self)); });
}

ab_error* ab_stream_synchronize(ab_stream stream) {
  return with_stream(__func__, stream,
                     [](Backend& backend, c10::Stream self) { backend.guard().synchronizeStream(self); });
}

ab_error* ab_stream_wait_stream(ab_stream stream, ab_stream other) {
  return guarded(__func__, [&] {
    const ab_stream either = stream ? stream : other;
    const c10::DeviceType type = either ? in::stream(either, "stream").device_type() : c10::kPrivateUse1;
    const c10::Stream waiting = given_or_current(stream, type), awaited = given_or_current(other, type, "other");
    if (awaited.device_type() != type) {
      fail(AB_ERROR_VALUE, "a stream of ", device_name(waiting.device()), " cannot wait for one of ",
           device_name(awaited.device()));
    }
    if (waiting == awaited) return;
    DeviceEvent event(type, AB_EVENT_DEFAULT);
    event.record(awaited);
    event.block(waiting);
  });
}

ab_error* ab_stream_is_capturing(int* result, ab_stream stream) {
  return with_stream(__func__, stream,
                     [&](Backend& backend, c10::Stream self) { out::put(result, backend.is_capturing(self)); });
}
