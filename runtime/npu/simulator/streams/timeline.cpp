#include "npu/simulator/streams/timeline.h"

#include <map>

#include "core/handles/error.h"

namespace ab::device::timeline {
namespace {

constexpr size_t kMaxEntries = 1'000'000;

struct Record {
  std::vector<Entry> entries;
  int64_t dropped = 0;
  std::map<int64_t, std::pair<Entry, const Stream*>> open_ranges;
};

auto& record = *new Record;

Nanos now(const Stream* stream) { return std::max(simulator->host_time, stream ? stream->lane.time : 0); }

Entry annotation(std::string message, const Stream* stream, std::string domain) {
  return {std::move(message), "mstx", stream ? stream->key() : Entry::kHost, now(stream), Entry::kInstant, {},
          std::move(domain)};
}

}  // namespace

std::atomic<bool> recording = false;

void add(Entry entry) {
  if (!recording) return;
  if (record.entries.size() < kMaxEntries) {
    record.entries.push_back(std::move(entry));
  } else {
    ++record.dropped;
  }
}

void start() {
  const auto held = lock();
  record.entries = {};
  record.dropped = 0;
  recording = true;
}

void stop() { recording = false; }

const std::vector<Entry>& entries() { return record.entries; }
int64_t dropped() { return record.dropped; }

void mark(std::string message, const Stream* stream, std::string domain) {
  const auto held = lock();
  add(annotation(std::move(message), stream, std::move(domain)));
}

int64_t start_range(std::string message, const Stream* stream, std::string domain) {
  const auto held = lock();
  const auto range = static_cast<int64_t>(++simulator->last_id);
  record.open_ranges[range] = {annotation(std::move(message), stream, std::move(domain)), stream};
  return range;
}

void end_range(int64_t range, std::string_view domain) {
  const auto held = lock();
  const auto open = record.open_ranges.find(range);
  if (open == record.open_ranges.end() || open->second.first.domain != domain) {
    fail(AB_ERROR_VALUE, "no range ", range, " is open in the domain '", domain, "'");
  }
  auto& [entry, stream] = open->second;
  entry.duration = now(stream) - entry.start;
  add(std::move(entry));
  record.open_ranges.erase(open);
}

}  // namespace ab::device::timeline
