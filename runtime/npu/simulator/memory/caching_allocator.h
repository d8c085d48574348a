// The bookkeeping of torch_npu's caching allocator for one device. It hands out addresses; the bytes live elsewhere.
#pragma once

#include <c10/core/CachingDeviceAllocator.h>

#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <set>
#include <string>

#include "npu/simulator/base/settings.h"
#include "npu/simulator/base/site.h"

namespace ab::device {

// Blocks are reused only within an arena.
struct Arena {
  PoolId pool;
  StreamKey stream;
  bool small;
  auto operator<=>(const Arena&) const = default;
};

struct Allocation;

struct Block {
  enum State { kFree, kAllocated, kAwaitingStreams, kUncached };

  Arena arena;
  size_t size;
  uint64_t address;
  size_t requested = 0;
  State state = kFree;
  bool expandable = false;
  // These are stored because max_split_size may change while the block lives.
  bool oversize_allocation = false;
  bool oversize_segment = false;
  uint64_t freed_at = 0;
  Block* previous = nullptr;  // Its neighbours in the segment.
  Block* next = nullptr;
  Allocation* owner = nullptr;  // These two are valid only while the block is allocated.
  Site site = {};
};

// An entry of the memory history, in the terms of PyTorch's memory viewer.
struct Action {
  const char* name;
  uint64_t address;
  size_t size;
  StreamKey stream;
  Site site;
  Nanos time;
};

// Not thread-safe.
class CachingAllocator {
 public:
  using IsReleasable = std::function<bool(PoolId)>;

  AllocatorOptions options;
  size_t capacity = 0;
  double fraction = 1;
  c10::CachingDeviceAllocator::DeviceStats stats;
  int64_t peak = 0;          // The peak of allocated bytes. Resetting the statistics does not clear it.
  bool peak_is_new = false;  // `peak_holders` describes an earlier peak.
  std::string peak_holders;

  size_t history_limit = 0;  // 0 while nothing is recorded.
  std::deque<Action> history;
  // The line and time of the current request, which go into the history.
  Site caller;
  Nanos now = 0;
  void note(const char* action, uint64_t address, size_t size, StreamKey stream);

  void set_options(const AllocatorOptions& given) {
    if (given.fraction != options.fraction) fraction = given.fraction;
    options = given;
  }

  // Returns null when neither the cache nor the device has room.
  Block* allocate(size_t request, PoolId pool, StreamKey stream);
  // Straight from the device, unseen by the statistics.
  Block* allocate_uncached(size_t request);
  // The block stops being allocated, but stays active until it is recycled.
  void deallocate(Block* block);
  void recycle(Block* block);
  void free_uncached(Block* block);
  // Gives unused segments back to the device.
  void release_cached(const IsReleasable& is_releasable);
  // Marks a private pool to be checked by the next release, since it may have become releasable.
  void revisit(PoolId pool) { pools_to_visit_.insert(pool); }

  // The size of the segment that this request would take from the device if the cache were empty.
  size_t segment_size(size_t request) const;
  size_t allowed() const { return static_cast<size_t>(fraction * static_cast<double>(capacity)); }
  size_t reserved() const { return stats.reserved_bytes[0].current; }
  size_t free_on_device() const { return capacity - reserved() - uncached_; }
  // The first block of each segment, by address.
  const std::map<uint64_t, Block*>& segments() const { return segments_; }
  // Null where the address has been given back to the device.
  const Block* block_at(uint64_t address) const;

  template <typename Visit>
  void for_each_allocated(Visit&& visit) const {
    for (const auto& [address, first] : segments_) {
      for (const Block* block = first; block != nullptr; block = block->next) {
        if (block->state == Block::kAllocated) visit(*block);
      }
    }
  }

 private:
  struct ByFit {
    bool operator()(const Block* a, const Block* b) const {
      if (a->arena != b->arena) return a->arena < b->arena;
      return a->size != b->size ? a->size < b->size : a->address < b->address;
    }
  };

  size_t block_size(size_t request) const;
  size_t page_size(const Arena& arena) const;
  Block* take_cached(const Arena& arena, size_t size);
  Block* new_segment(const Arena& arena, size_t size);
  Block* expand(const Arena& arena, size_t size);
  bool reserve(const Arena& arena, size_t size);
  void collect_garbage();
  void release_segment(Block* block);
  void release_pages(Block* block);
  Block* split(Block* block, size_t size);
  void cache(Block* block);
  void uncache(Block* block);
  void publish_splits(bool small);

  std::set<Block*, ByFit> cached_;
  std::set<Block*, ByFit>::node_type spare_node_;  // Saves a malloc and a free on every allocation.
  std::map<uint64_t, Block*> segments_;
  std::map<Arena, uint64_t> growing_;  // The address of the expandable segment that each arena extends.
  // The private pools that may hold something releasable. Checking every pool would be quadratic in the graphs.
  std::set<PoolId> pools_to_visit_;
  uint64_t next_address_ = 0x120000000000;
  uint64_t large_requests_ = 0;  // The clock by which idle blocks age.
  size_t uncached_ = 0;
  // Changes to the inactive splits are netted over a call, or merging would inflate their peaks and totals.
  int64_t split_count_change_ = 0;
  int64_t split_bytes_change_ = 0;
};

}  // namespace ab::device
