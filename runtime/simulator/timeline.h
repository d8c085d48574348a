// A record of what ran when, in virtual time, for export as a Chrome trace.
#pragma once

#include <string>

#include "simulator/simulator.h"

namespace ab::device::timeline {

// What the trace shows of an operator's inputs.
struct Inputs {
  std::vector<std::vector<int64_t>> shapes;
  std::vector<c10::ScalarType> dtypes;
};

extern std::atomic<bool> recording;

// The lock must be held.
void add_operator(const char* name, bool copy, StreamKey stream, Nanos start, Nanos duration, const Inputs& inputs);

void start();
void stop();
std::string json();

// A null stream is the host.
void mark(std::string message, const Stream* stream, std::string domain);
int64_t start_range(std::string message, const Stream* stream, std::string domain);
void end_range(int64_t range, std::string_view domain);

}  // namespace ab::device::timeline
