#include "npu/simulator/memory/caching_allocator.h"

#include <algorithm>
#include <bit>

namespace ab::device {
namespace {

constexpr size_t kPadding = 32;
constexpr size_t kMinBlock = 512;
constexpr size_t kSmallLimit = kMiB;
constexpr size_t kSmallSegment = 2 * kMiB;
constexpr size_t kMediumLimit = 10 * kMiB;
constexpr size_t kHugePage = 1024 * kMiB;
constexpr size_t kLargeRounding = 2 * kMiB;
constexpr uint64_t kExpandableSpan = uint64_t{1} << 44;

size_t round_up(size_t size, size_t unit) { return (size + unit - 1) / unit * unit; }
bool is_split(const Block* block) { return block->previous != nullptr || block->next != nullptr; }

void change(c10::CachingAllocator::Stat& stat, int64_t amount) {
  amount >= 0 ? stat.increase(amount) : stat.decrease(-amount);
}

[[gnu::always_inline]] inline void change(c10::CachingAllocator::StatArray& stats, bool small, int64_t amount) {
  change(stats[0], amount);
  change(stats[small ? 1 : 2], amount);
}

int64_t minus(size_t size) { return -static_cast<int64_t>(size); }

// Merges the next block into this one. Keeping the lower of the two keeps every segment's first block in place.
void merge_next(Block* block) {
  const Block* next = block->next;
  block->size += next->size;
  block->next = next->next;
  if (block->next != nullptr) block->next->previous = block;
  delete next;
}

}  // namespace

size_t CachingAllocator::block_size(size_t request) const {
  const size_t size = request + kPadding;
  for (const auto& [limit, divisions] : options.power2_divisions) {
    if (size >= limit) continue;
    if (divisions > 1 && size > kMinBlock * divisions) return round_up(size, std::bit_floor(size) / divisions);
    break;
  }
  return round_up(size, kMinBlock);
}

size_t CachingAllocator::segment_size(size_t request) const {
  const size_t size = block_size(request);
  if (size <= kSmallLimit) return kSmallSegment;
  if (options.huge_pages) return round_up(size, kHugePage);
  return size < kMediumLimit ? options.large_segment : round_up(size, kLargeRounding);
}

size_t CachingAllocator::page_size(const Arena& arena) const {
  return arena.small ? kSmallSegment : options.huge_pages ? kHugePage : options.large_page;
}

void CachingAllocator::note(const char* action, uint64_t address, size_t size, StreamKey stream) {
  if (history_limit == 0) return;
  if (history.size() == history_limit) history.pop_front();
  history.push_back({action, address, size, stream, caller, now});
}

const Block* CachingAllocator::block_at(uint64_t address) const {
  const auto after = segments_.upper_bound(address);
  const Block* block = after == segments_.begin() ? nullptr : std::prev(after)->second;
  while (block != nullptr && block->address + block->size <= address) block = block->next;
  return block;
}

Block* CachingAllocator::allocate(size_t request, PoolId pool, StreamKey stream) {
  const size_t size = block_size(request);
  const Arena arena{pool, stream, size <= kSmallLimit};
  large_requests_ += !arena.small;
  Block* block = take_cached(arena, size);
  if (block == nullptr) {
    collect_garbage();
    block = options.expandable_segments ? expand(arena, size) : new_segment(arena, segment_size(request));
    if (block == nullptr) return nullptr;
  }

  const size_t rest = block->size - size;
  if (arena.small || block->expandable ? rest >= kMinBlock : size < options.max_split_size && rest > kSmallLimit) {
    cache(split(block, size));
  }
  publish_splits(arena.small);
  block->state = Block::kAllocated;
  block->requested = request;
  change(stats.allocation, arena.small, 1);
  change(stats.allocated_bytes, arena.small, block->size);
  change(stats.active, arena.small, 1);
  change(stats.active_bytes, arena.small, block->size);
  change(stats.requested_bytes, arena.small, request);
  peak_is_new |= stats.allocated_bytes[0].current > peak;
  peak = std::max(peak, stats.allocated_bytes[0].current);
  if (history_limit != 0) note("alloc", block->address, request, stream);
  block->oversize_allocation = block->size >= options.max_split_size;
  if (block->oversize_allocation) stats.oversize_allocations.increase(1);
  return block;
}

Block* CachingAllocator::allocate_uncached(size_t request) {
  const size_t size = request + kPadding;
  if (size > free_on_device()) return nullptr;
  uncached_ += size;
  return new Block{.arena = {}, .size = size, .address = 0, .requested = request, .state = Block::kUncached};
}

void CachingAllocator::free_uncached(Block* block) {
  uncached_ -= block->size;
  delete block;
}

void CachingAllocator::deallocate(Block* block) {
  block->state = Block::kAwaitingStreams;
  if (history_limit != 0) note("free_requested", block->address, block->requested, block->arena.stream);
  change(stats.allocation, block->arena.small, -1);
  change(stats.allocated_bytes, block->arena.small, minus(block->size));
  if (block->oversize_allocation) stats.oversize_allocations.decrease(1);
}

void CachingAllocator::recycle(Block* block) {
  const bool small = block->arena.small;
  if (history_limit != 0) note("free_completed", block->address, block->requested, block->arena.stream);
  if (block->arena.pool != 0) revisit(block->arena.pool);
  change(stats.active, small, -1);
  change(stats.active_bytes, small, minus(block->size));
  change(stats.requested_bytes, small, minus(block->requested));
  if (block->next != nullptr && block->next->state == Block::kFree) {
    uncache(block->next);
    merge_next(block);
  }
  if (block->previous != nullptr && block->previous->state == Block::kFree) {
    block = block->previous;
    uncache(block);
    merge_next(block);
  }
  block->state = Block::kFree;
  block->requested = 0;
  block->freed_at = large_requests_;
  cache(block);
  publish_splits(small);
}

void CachingAllocator::release_cached(const IsReleasable& is_releasable) {
  const auto first_of = [&](PoolId pool) {
    Block first{.arena = {pool, 0, false}, .size = 0, .address = 0};
    return cached_.lower_bound(&first);
  };
  revisit(0);
  for (const PoolId pool : std::exchange(pools_to_visit_, {})) {
    if (!is_releasable(pool)) continue;
    for (Block* block : std::vector(first_of(pool), first_of(pool + 1))) {
      if (block->expandable) {
        release_pages(block);
      } else if (!is_split(block)) {
        release_segment(block);
      }
    }
  }
}

Block* CachingAllocator::take_cached(const Arena& arena, size_t size) {
  Block wanted{.arena = arena, .size = size, .address = 0};
  const auto fit = cached_.lower_bound(&wanted);
  if (fit == cached_.end() || (*fit)->arena != arena) return nullptr;
  Block* block = *fit;
  // An oversize block is never split, so it serves only a request that nearly fills it.
  const size_t too_large = size < options.max_split_size ? options.max_split_size : size + options.non_split_rounding;
  if (block->size >= too_large && !block->expandable) return nullptr;
  uncache(block);
  return block;
}

bool CachingAllocator::reserve(const Arena& arena, size_t size) {
  if (size > free_on_device() || reserved() + size > allowed()) return false;
  change(stats.reserved_bytes, arena.small, size);
  ++stats.num_device_alloc;
  return true;
}

Block* CachingAllocator::new_segment(const Arena& arena, size_t size) {
  if (!reserve(arena, size)) return nullptr;
  change(stats.segment, arena.small, 1);
  auto* block = new Block{.arena = arena, .size = size, .address = next_address_};
  block->oversize_segment = size >= options.max_split_size;
  if (block->oversize_segment) stats.oversize_segments.increase(1);
  next_address_ += size;
  note("segment_alloc", block->address, size, arena.stream);
  return segments_[block->address] = block;
}

// Maps as many pages after the arena's last block as the request lacks.
Block* CachingAllocator::expand(const Arena& arena, size_t size) {
  const auto growing = growing_.find(arena);
  Block* last = growing == growing_.end() ? nullptr : segments_.at(growing->second);
  while (last != nullptr && last->next != nullptr) last = last->next;
  const bool extends_free_block = last != nullptr && last->state == Block::kFree;
  const size_t added = round_up(size - (extends_free_block ? last->size : 0), page_size(arena));
  if (!reserve(arena, added)) return nullptr;
  const uint64_t address = last != nullptr ? last->address + last->size : round_up(next_address_, page_size(arena));
  note("segment_map", address, added, arena.stream);
  if (extends_free_block) {
    uncache(last);
    last->size += added;
    return last;
  }

  auto* block = new Block{.arena = arena, .size = added, .address = address, .expandable = true, .previous = last};
  if (last != nullptr) return last->next = block;
  // Released pages are never mapped again, so a segment's addresses may grow far beyond the size of the device.
  growing_[arena] = address;
  next_address_ = block->address + kExpandableSpan;
  return segments_[block->address] = block;
}

// While above the threshold, gives back every idle large segment of at least the mean age, as torch_npu does.
void CachingAllocator::collect_garbage() {
  if (fraction == 1 || options.garbage_collection_threshold == 0) return;
  std::vector<Block*> idle;
  std::ranges::copy_if(cached_, std::back_inserter(idle), [](const Block* block) {
    return block->arena.pool == 0 && !block->arena.small && !block->expandable && !is_split(block);
  });
  std::ranges::sort(idle, {}, &Block::freed_at);
  const double threshold = options.garbage_collection_threshold * static_cast<double>(allowed());
  for (auto oldest = idle.begin(); oldest != idle.end() && static_cast<double>(reserved()) > threshold;) {
    uint64_t total = 0;
    for (auto block = oldest; block != idle.end(); ++block) total += (*block)->freed_at;
    const uint64_t mean = total / (idle.end() - oldest);
    while (oldest != idle.end() && (*oldest)->freed_at <= mean) release_segment(*oldest++);
  }
}

void CachingAllocator::release_segment(Block* block) {
  uncache(block);
  change(stats.segment, block->arena.small, -1);
  change(stats.reserved_bytes, block->arena.small, minus(block->size));
  if (block->oversize_segment) stats.oversize_segments.decrease(1);
  ++stats.num_device_free;
  note("segment_free", block->address, block->size, block->arena.stream);
  segments_.erase(block->address);
  delete block;
}

// Cuts the whole pages out of a free block of an expandable segment. What follows them becomes a segment of its own.
void CachingAllocator::release_pages(Block* block) {
  const size_t page = page_size(block->arena);
  const uint64_t begin = round_up(block->address, page);
  const uint64_t end = (block->address + block->size) / page * page;
  if (begin >= end) return;

  const Block* first = block;
  while (first->previous != nullptr) first = first->previous;
  const auto growing = growing_.find(block->arena);
  const bool was_growing = growing != growing_.end() && growing->second == first->address;

  uncache(block);
  if (begin > block->address) {
    Block* before = std::exchange(block, split(block, begin - block->address));
    cache(before);
  }
  if (end < block->address + block->size) cache(split(block, end - begin));
  if (block->previous != nullptr) {
    block->previous->next = nullptr;
  } else {
    segments_.erase(begin);
  }
  if (block->next != nullptr) {
    block->next->previous = nullptr;
    segments_[end] = block->next;
    if (was_growing) growing->second = end;
  } else if (was_growing && block->previous == nullptr) {
    growing_.erase(growing);
  }
  change(stats.reserved_bytes, block->arena.small, minus(block->size));
  ++stats.num_device_free;
  note("segment_unmap", block->address, block->size, block->arena.stream);
  delete block;
}

// Shrinks the block to `size` and returns the rest.
Block* CachingAllocator::split(Block* block, size_t size) {
  auto* rest = new Block{.arena = block->arena,
                         .size = block->size - size,
                         .address = block->address + size,
                         .expandable = block->expandable,
                         .previous = block,
                         .next = block->next};
  if (rest->next != nullptr) rest->next->previous = rest;
  block->next = rest;
  block->size = size;
  return rest;
}

void CachingAllocator::cache(Block* block) {
  if (spare_node_) {
    spare_node_.value() = block;
    cached_.insert(std::move(spare_node_));
  } else {
    cached_.insert(block);
  }
  if (is_split(block) && !block->expandable) {
    ++split_count_change_;
    split_bytes_change_ += static_cast<int64_t>(block->size);
  }
}

void CachingAllocator::uncache(Block* block) {
  spare_node_ = cached_.extract(block);
  if (is_split(block) && !block->expandable) {
    --split_count_change_;
    split_bytes_change_ += minus(block->size);
  }
}

void CachingAllocator::publish_splits(bool small) {
  if (split_count_change_ != 0) change(stats.inactive_split, small, std::exchange(split_count_change_, 0));
  change(stats.inactive_split_bytes, small, std::exchange(split_bytes_change_, 0));
}

}  // namespace ab::device
