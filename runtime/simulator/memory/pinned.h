// Pinned host memory, and the copies to and from it that the host has not yet waited for.
#pragma once

#include <ATen/core/Tensor.h>

#include <optional>
#include <string>

#include "simulator/races/history.h"

namespace at {
struct HostAllocator;
}

namespace ab::device::pinned {

at::HostAllocator* allocator();
bool contains(const void* pointer);

struct Buffer;

// The host's end of a copy. The copy runs at once, between begin and end, which then hide that it has.
class Transfer {
 public:
  // Nothing, if the tensor is not pinned. A download writes the tensor; an upload reads it.
  static std::optional<Transfer> of(const at::Tensor& host, bool download);

  bool download() const { return download_; }
  Use use() const;
  void begin() const;
  // The copy counts as done when the host has waited for `done`.
  void end(Point done) const;

 private:
  Transfer(at::Tensor host, Buffer* buffer, Region region, bool download)
      : host_(std::move(host)), buffer_(buffer), region_(std::move(region)), download_(download) {}

  at::Tensor host_;  // Keeps the buffer alive.
  Buffer* buffer_;
  Region region_;
  bool download_;
};

// Completes the copies that the host's clock now includes, and describes a source that changed too early, if one did.
// The lock must be held.
std::string settle();

}  // namespace ab::device::pinned
