// Where in the user's program a piece of device work comes from.
#pragma once

#include <string>

#include "npu/simulator/base/units.h"

namespace ab::device {

// A line of the user's program. There is one Location for each distinct line, and it is never freed.
struct Location {
  std::string file;
  int line;
  std::string function;
};

struct Site {
  const Location* location = nullptr;  // Null where the frontend has named none.
  // In a backward pass, the line of the forward operator; in a replay, that of the captured one. Null if unknown.
  const Location* origin = nullptr;
  enum Kind : uint8_t { kDirect, kBackward, kReplay } kind = kDirect;

  bool operator==(const Site&) const = default;
  // " at train.py:12", or nothing.
  std::string clause() const;
};

Site current_site();
// For an operator that has just added a node to the autograd graph, so that its backward pass can be traced to it.
void note_forward(const Site& site);

// The frontend calls this to set the calling thread's line, either at any time or from its locator.
void set_location(const char* file, int line, const char* function);
using Locator = void (*)(void* context);
// Returns only when no call of the previous locator is still running.
void set_locator(Locator locator, void* context);
// Call this in a forked child, where locator calls that other threads had begun will never return.
void forget_locator_calls();

// The label is like "stream 32 (hccl)", and the name is the label followed by " of npu:0".
std::string stream_label(StreamKey key);
std::string stream_name(StreamKey key);
// Returns a space and a sentence that says where the stream was made, or an empty string if that is unknown.
std::string stream_origin(StreamKey key);
void set_stream_origin(StreamKey key, const Location* location);

}  // namespace ab::device
