#include "simulator/timeline.h"

#include <map>
#include <set>

#include "core/error.h"
#include "simulator/json.h"

namespace ab::device::timeline {
namespace {

constexpr size_t kMaxEntries = 1'000'000;
// The host is shown as the process after the last possible device.
constexpr StreamKey kHost = kMaxDevices * kStreamIds;
constexpr Nanos kInstant = -1;

struct Entry {
  std::string name;
  const char* category;
  StreamKey track;
  Nanos start;
  Nanos duration;
  Inputs inputs;
  std::string domain;
};

struct Record {
  std::vector<Entry> entries;
  int64_t dropped = 0;
  std::map<int64_t, std::pair<Entry, const Stream*>> open_ranges;
};

Record& record() {
  static auto* const instance = new Record;
  return *instance;
}

void add(Entry entry) {
  if (!recording) return;
  if (record().entries.size() < kMaxEntries) {
    record().entries.push_back(std::move(entry));
  } else {
    ++record().dropped;
  }
}

Nanos now(const Stream* stream) { return std::max(simulator->host_time, stream ? stream->lane.time : 0); }

Entry annotation(std::string message, const Stream* stream, std::string domain) {
  return {std::move(message), "mstx", stream ? stream->key() : kHost, now(stream), kInstant, {}, std::move(domain)};
}

Json event(std::string_view name, const char* phase, StreamKey track) {
  return Json::object()
      .set("name", name)
      .set("ph", phase)
      .set("pid", track / kStreamIds)
      .set("tid", track % kStreamIds);
}

Json arguments(const Entry& entry) {
  if (entry.category == std::string_view("mstx")) return Json::object().set("domain", entry.domain);
  Json shapes = Json::array();
  Json dtypes = Json::array();
  for (const auto& sizes : entry.inputs.shapes) {
    Json shape = Json::array();
    for (const int64_t size : sizes) shape.add(size);
    shapes.add(shape);
  }
  for (const auto dtype : entry.inputs.dtypes) dtypes.add(c10::toString(dtype));
  return Json::object().set("shapes", shapes).set("dtypes", dtypes);
}

}  // namespace

std::atomic<bool> recording = false;

void add_operator(const char* name, bool copy, StreamKey stream, Nanos start, Nanos duration, const Inputs& inputs) {
  add({name, copy ? "memcpy" : "kernel", stream, start, duration, inputs, {}});
}

void start() {
  const auto held = lock();
  record().entries = {};
  record().dropped = 0;
  recording = true;
}

void stop() { recording = false; }

std::string json() {
  const auto held = lock();
  Json events = Json::array();
  std::set<StreamKey> tracks;
  for (const Entry& entry : record().entries) {
    if (tracks.insert(entry.track).second) {
      const bool host = entry.track == kHost;
      const auto named = [](const std::string& name) { return Json::object().set("name", name); };
      events.add(event("process_name", "M", entry.track)
                     .set("args", named(host ? "host" : c10::str("npu:", entry.track / kStreamIds))));
      events.add(event("thread_name", "M", entry.track)
                     .set("args", named(host ? "host" : c10::str("stream ", entry.track % kStreamIds))));
    }
    Json item = event(entry.name, entry.duration == kInstant ? "i" : "X", entry.track);
    item.set("cat", entry.category).set("ts", entry.start / 1e3);
    if (entry.duration != kInstant) item.set("dur", entry.duration / 1e3);
    events.add(item.set("args", arguments(entry)));
  }
  return Json::object().set("traceEvents", events).set("droppedEvents", record().dropped).str();
}

void mark(std::string message, const Stream* stream, std::string domain) {
  const auto held = lock();
  add(annotation(std::move(message), stream, std::move(domain)));
}

int64_t start_range(std::string message, const Stream* stream, std::string domain) {
  const auto held = lock();
  const auto range = static_cast<int64_t>(++simulator->last_id);
  record().open_ranges[range] = {annotation(std::move(message), stream, std::move(domain)), stream};
  return range;
}

void end_range(int64_t range, std::string_view domain) {
  const auto held = lock();
  const auto open = record().open_ranges.find(range);
  if (open == record().open_ranges.end() || open->second.first.domain != domain) {
    fail(AB_ERROR_VALUE, "no range ", range, " is open in the domain '", domain, "'");
  }
  auto& [entry, stream] = open->second;
  entry.duration = now(stream) - entry.start;
  add(std::move(entry));
  record().open_ranges.erase(open);
}

}  // namespace ab::device::timeline
