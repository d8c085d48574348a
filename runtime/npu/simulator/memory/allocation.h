// Device memory: host bytes, charged to the allocator model and watched by the race checker.
#pragma once

#include <ATen/core/Tensor.h>
#include <c10/core/CachingDeviceAllocator.h>

#include <memory>
#include <string>

#include "npu/simulator/base/compat.h"
#include "npu/simulator/memory/caching_allocator.h"
#include "npu/simulator/memory/poison.h"
#include "npu/simulator/memory/pools.h"
#include "npu/simulator/memory/shortage.h"
#include "npu/simulator/races/history.h"
#include "npu/simulator/streams/state.h"

namespace ab::device {

// A storage format that was asked for, with the padded shape that it gives.
struct StorageFormat {
  int64_t id;
  std::vector<int64_t> sizes;
};

// What lies behind an npu storage. A graph may keep one after the storage is gone and its block is freed.
struct Allocation : c10::intrusive_ptr_target {
  // The bytes. Every CPU alias shares this storage, or ATen could not see that an input overlaps an output.
  c10::Storage host;
  History history;
  Block* block = nullptr;  // Null when it is empty, swapped, borrowed or freed.
  std::vector<Stream*> recorded_streams;
  DeviceIndex device = 0;
  // The rank of the tensor that it was made for, or -1 for a bare storage. Without `format`, it decides the format.
  int8_t rank = -1;
  bool swapped = false;
  bool number = false;     // It holds a plain number that PyTorch put on the device for one call.
  uint64_t diversion = 0;  // Its stream's `diversion` when it was allocated.
  std::unique_ptr<StorageFormat> format;

  // Set where it borrows part of another allocation, whose history it then shares.
  c10::intrusive_ptr<Allocation> base;
  int64_t base_offset = 0;

  // Where its block was, if that came from the shared pool and has been freed.
  uint64_t freed_address = 0;

  // The bytes that collectives have yet to write, each with its ticket. The list is guarded by the lock.
  std::vector<std::pair<Region, int64_t>> incoming;
  std::atomic<bool> has_incoming = false;

  // The bytes that a capture computed here. They are kept until the first replay, while `host` holds poison.
  std::string draft;

  // A CPU alias that the last operator left for reuse, since making one costs a fifth of a tiny operator.
  std::atomic<c10::TensorImpl*> spare_alias = nullptr;

  // Its share of the poison that was written at once, and that no operator has used yet.
  std::atomic<size_t> unused_poison = 0;

  ~Allocation() override {
    exchange_spare_alias({});
    note_use();
  }

  // Bytes for `host` that nothing has computed.
  c10::Storage new_host(size_t nbytes);

  void note_use() {
    if (unused_poison.load(std::memory_order_relaxed) != 0) all_unused_poison -= unused_poison.exchange(0);
  }

  at::Tensor exchange_spare_alias(at::Tensor alias) {
    c10::TensorImpl* old = spare_alias.exchange(alias.defined() ? alias.unsafeReleaseTensorImpl() : nullptr);
    return old == nullptr ? at::Tensor()
                          : at::Tensor(c10::intrusive_ptr<c10::TensorImpl, c10::UndefinedTensorImpl>::reclaim(old));
  }

  Allocation& root() { return base ? *base : *this; }

  Use use(const c10::TensorImpl& tensor, bool write) {
    return {&root().history, &tensor, Region::of(tensor, base_offset), write};
  }
};

// Null for memory that came from elsewhere, as through DLPack.
Allocation* allocation_of(const c10::DataPtr& data);
inline Allocation* allocation_of(const at::Tensor& tensor) { return allocation_of(tensor.storage().data_ptr()); }

// The owning pointer of an npu storage.
c10::DataPtr data_ptr(c10::intrusive_ptr<Allocation> allocation);
c10::Storage device_storage(c10::DataPtr data, size_t nbytes);

// These charge the stream's device, or raise the out-of-memory error.
c10::DataPtr allocate(size_t nbytes, Stream& stream);
c10::DataPtr adopt(c10::Storage host, Stream& stream, const Site& site);
// After a kernel has reallocated a storage's host bytes, follow_host updates the pointer and recharge the block.
void follow_host(c10::DataPtr& data, Allocation& allocation) noexcept;
void recharge(Allocation& allocation, Stream& stream, const Site& site);

void record_stream(const c10::DataPtr& data, Stream& stream);
void erase_stream(const c10::DataPtr& data, Stream& stream);
// Waits for every device first, as a card does.
void empty_cache();
// Describes the memory that was freed while another stream may still be using it, and then clears that list.
std::vector<std::string> take_hazards();
// Starts the allocators' histories afresh, or with a limit of 0 stops them.
void record_memory_history(size_t limit);
compat::DeviceAllocator* device_allocator();
// The lock must be held for these two. Call the second before the settings take effect.
CachingAllocator& allocator_of(DeviceIndex device);
void configure_allocators(const Settings& settings);

}  // namespace ab::device
