// A record of what ran when, in virtual time, for export as a Chrome trace.
#pragma once

#include <string>

#include "npu/simulator/streams/state.h"

namespace ab::device::timeline {

// What the trace shows of an operator's inputs.
struct Inputs {
  std::vector<std::vector<int64_t>> shapes;
  std::vector<c10::ScalarType> dtypes;
};

extern std::atomic<bool> recording;

void start();
void stop();

struct Entry {
  static constexpr Nanos kInstant = -1;
  // The host is shown as the process after the last possible device.
  static constexpr StreamKey kHost = kMaxDevices * kStreamIds;

  std::string name;
  const char* category;
  StreamKey track;
  Nanos start;
  Nanos duration;
  Inputs inputs;
  std::string domain;
};

// Keeps the entry if the timeline is recording. The lock must be held.
void add(Entry entry);
// What has been recorded, and how many entries found no room. The lock must be held.
const std::vector<Entry>& entries();
int64_t dropped();

// A null stream is the host.
void mark(std::string message, const Stream* stream, std::string domain);
int64_t start_range(std::string message, const Stream* stream, std::string domain);
void end_range(int64_t range, std::string_view domain);

}  // namespace ab::device::timeline
