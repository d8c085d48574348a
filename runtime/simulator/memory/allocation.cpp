#include "simulator/memory/allocation.h"

#include <thread>

#include "core/error.h"
#include "simulator/memory/poison.h"
#include "simulator/memory/statistics.h"

namespace ab::device {
namespace {

using c10::CachingAllocator::format_size;

// A freed block that streams named by record_stream may still be using.
struct HeldBlock {
  Block* block;
  std::vector<std::pair<const Stream*, Nanos>> until;
};

// An access by another stream that was still unfinished when its memory was freed, with no record_stream to cover it.
struct Straggler {
  StreamKey stream;
  const Lane* owner;
  Access access;  // Its region is in device addresses.
};

struct PoolScope {
  std::thread::id thread;
  DeviceIndex device;
  PoolId pool;
};

// Guarded by the lock.
struct Books {
  CachingAllocator allocators[kMaxDevices];
  std::vector<HeldBlock> held[kMaxDevices];
  std::vector<Straggler> stragglers[kMaxDevices];
  std::vector<PoolScope> pool_scopes;
  std::map<PoolId, int64_t> pool_uses;
  PoolId last_pool = 0;
};

Books& books() {
  static auto* const instance = new Books;
  return *instance;
}

// They have their own lock, because they may be added before there is a simulator.
struct OomHooks {
  std::mutex mutex;
  std::vector<std::pair<ab_npu_oom_hook, void*>> all;
};

OomHooks& oom_hooks() {
  static auto* const instance = new OomHooks;
  return *instance;
}

void run_oom_hooks() {
  std::unique_lock held(oom_hooks().mutex);
  const auto all = oom_hooks().all;
  held.unlock();
  for (const auto& [hook, context] : all) hook(context);
}

void recycle_held(DeviceIndex device, bool wait) {
  std::erase_if(books().held[device], [&](const HeldBlock& held) {
    const bool passed = std::ranges::all_of(held.until, [&](const auto& point) {
      return !point.first->blocked && (wait || point.second <= simulator->host_time);
    });
    if (passed) allocator_of(device).recycle(held.block);
    return passed;
  });
}

// A card waits for its streams here. That orders nothing for the race checker: a program cannot rely on it.
void release_cache(DeviceIndex device) {
  ++allocator_of(device).stats.num_sync_all_streams;
  recycle_held(device, /*wait=*/true);
  allocator_of(device).release_cached([](PoolId pool) { return !books().pool_uses.contains(pool); });
}

PoolId pool_for(const Stream& stream) {
  if (stream.capture_pool != 0) return stream.capture_pool;
  for (auto scope = books().pool_scopes.rbegin(); scope != books().pool_scopes.rend(); ++scope) {
    if (scope->device == stream.device && scope->thread == std::this_thread::get_id()) return scope->pool;
  }
  return 0;
}

void leave_stragglers(const Allocation& allocation) {
  const Block& block = *allocation.block;
  if (allocation.history.used_only_by(block.arena.stream)) return;
  const Lane& owner = find_stream(allocation.device, block.arena.stream % kStreamIds).lane;
  auto& stragglers = books().stragglers[allocation.device];
  allocation.history.for_each([&](StreamKey stream, const Access& access) {
    const auto is_stream = [&](const Stream* recorded) { return recorded->key() == stream; };
    if (access.inherited || owner.follows({stream, access.epoch}, simulator->host) ||
        std::ranges::any_of(allocation.recorded_streams, is_stream)) {
      return;
    }
    const Region region = Region::dense(block.address + access.region.begin, access.region.end - access.region.begin);
    std::erase_if(stragglers,
                  [&](const Straggler& old) { return old.stream == stream && old.access.region == region; });
    stragglers.push_back({stream, &owner, {region, access.epoch, access.op, access.write, /*inherited=*/true}});
  });
}

void inherit_stragglers(Allocation& allocation) {
  auto& stragglers = books().stragglers[allocation.device];
  std::erase_if(stragglers, [](const Straggler& straggler) {
    return straggler.owner->follows({straggler.stream, straggler.access.epoch}, simulator->host);
  });
  const auto address = static_cast<int64_t>(allocation.block->address);
  const Region block = Region::dense(address, allocation.block->size);
  for (const Straggler& straggler : stragglers) {
    if (!block.overlaps(straggler.access.region)) continue;
    Access access = straggler.access;
    access.region = Region::dense(access.region.begin - address, access.region.run);
    allocation.history.record(straggler.stream, std::move(access), simulator->host);
  }
}

// The lock must be held.
void release_block(Allocation& allocation) {
  Block* block = allocation.block;
  if (block == nullptr) return;
  CachingAllocator& allocator = allocator_of(allocation.device);
  if (block->state == Block::kUncached) {
    allocator.free_uncached(block);
  } else {
    leave_stragglers(allocation);
    allocator.deallocate(block);
    if (allocation.recorded_streams.empty()) {
      allocator.recycle(block);
    } else {
      HeldBlock& held = books().held[allocation.device].emplace_back(block);
      for (const Stream* stream : allocation.recorded_streams) held.until.emplace_back(stream, stream->lane.time);
    }
  }
  allocation.block = nullptr;
  allocation.recorded_streams.clear();
}

void delete_allocation(void* context) {
  const auto allocation = c10::intrusive_ptr<Allocation>::reclaim(static_cast<Allocation*>(context));
  const auto held = lock();
  release_block(*allocation);
}

// Replaces the allocation's block by one for nbytes, if there is room.
bool try_charge(Allocation& allocation, size_t nbytes, Stream& stream, bool first_try) {
  const auto held = lock();
  CachingAllocator& allocator = allocator_of(stream.device);
  if (!books().held[stream.device].empty()) recycle_held(stream.device, /*wait=*/false);
  const auto request = [&] {
    if (simulator->settings.no_caching && !stream.capture) return allocator.allocate_uncached(nbytes);
    return allocator.allocate(nbytes, pool_for(stream), stream.key());
  };
  Block* block = request();
  if (block == nullptr) {
    allocator.stats.num_alloc_retries += first_try;
    // The streams cannot be waited for during a capture.
    if (!stream.capture) release_cache(stream.device);
    block = request();
    if (block == nullptr) return false;
  }
  if (allocation.block != nullptr) {
    release_block(allocation);
    allocation.history.clear();
  }
  allocation.block = block;
  simulator->used = true;
  if (!books().stragglers[stream.device].empty()) inherit_stragglers(allocation);
  return true;
}

void charge(Allocation& allocation, size_t nbytes, Stream& stream) {
  allocation.device = stream.device;
  if (nbytes == 0) return;
  if (nbytes >= size_t{1} << 60) fail_out_of_memory(nbytes, stream.device);
  if (try_charge(allocation, nbytes, stream, /*first_try=*/true)) return;
  run_oom_hooks();
  if (!try_charge(allocation, nbytes, stream, /*first_try=*/false)) fail_out_of_memory(nbytes, stream.device);
}

c10::intrusive_ptr<Allocation> charged_allocation(size_t nbytes, Stream& stream) {
  auto allocation = c10::make_intrusive<Allocation>();
  allocation->diversion = stream.diversion;
  charge(*allocation, nbytes, stream);
  return allocation;
}

void check_pool(PoolId pool) {
  if (pool <= 0 || pool > books().last_pool) fail(AB_ERROR_VALUE, "no memory pool has the id ", pool);
}

class Allocator final : public c10::DeviceAllocator {
 public:
  c10::DataPtr allocate(size_t nbytes) override { return device::allocate(nbytes, current_stream(resolve_device(-1))); }
  void copy_data(void* to, const void* from, size_t count) const override { default_copy_data(to, from, count); }
  bool initialized() override { return true; }
  void emptyCache(c10::MempoolId_t) override { empty_cache(); }
  void recordStream(const c10::DataPtr& data, c10::Stream stream) override { record_stream(data, find_stream(stream)); }

  CachingAllocator::Stats getDeviceStats(DeviceIndex device) override { return memory_stats(resolve_device(device)); }
  void resetAccumulatedStats(DeviceIndex device) override { reset_accumulated_stats(resolve_device(device)); }
  void resetPeakStats(DeviceIndex device) override { reset_peak_stats(resolve_device(device)); }

  std::pair<size_t, size_t> getMemoryInfo(DeviceIndex device) override {
    const CachingAllocator& allocator = allocator_of(resolve_device(device));
    const auto held = lock();
    return {allocator.free_on_device(), allocator.capacity};
  }
};

}  // namespace

Allocation* allocation_of(const c10::DataPtr& data) { return data.cast_context<Allocation>(delete_allocation); }

c10::DataPtr data_ptr(c10::intrusive_ptr<Allocation> allocation) {
  void* bytes = allocation->host.mutable_data();
  const c10::Device device(kNpu, allocation->device);
  return {bytes, allocation.release(), delete_allocation, device};
}

c10::Storage device_storage(c10::DataPtr data, size_t nbytes) {
  return {c10::Storage::use_byte_size_t(), nbytes, std::move(data), device_allocator(), /*resizable=*/true};
}

c10::DataPtr allocate(size_t nbytes, Stream& stream) {
  auto allocation = charged_allocation(nbytes, stream);
  try {
    allocation->host = poisoned_storage(nbytes);
  } catch (const c10::Error& error) {
    delete_allocation(allocation.release());
    rethrow_host_shortage(error, stream.device);
    throw;
  }
  return data_ptr(std::move(allocation));
}

c10::DataPtr adopt(c10::Storage host, Stream& stream) {
  auto allocation = charged_allocation(host.nbytes(), stream);
  allocation->host = std::move(host);
  return data_ptr(std::move(allocation));
}

void follow_host(c10::DataPtr& data, Allocation& allocation) noexcept {
  if (data.get() == allocation.host.data() || allocation_of(data) != &allocation) return;
  data = data_ptr(c10::intrusive_ptr<Allocation>::reclaim(static_cast<Allocation*>(data.release_context())));
}

void recharge(Allocation& allocation, Stream& stream) { charge(allocation, allocation.host.nbytes(), stream); }

void fail_out_of_memory(size_t nbytes, DeviceIndex device, std::string_view note) {
  std::string message = "NPU out of memory. Tried to allocate ";
  {
    const auto held = lock();
    CachingAllocator& allocator = allocator_of(device);
    ++allocator.stats.num_ooms;
    message += c10::str(nbytes >= size_t{1} << 60 ? "more than 1EB" : format_size(allocator.segment_size(nbytes)),
                        " (NPU ", +device, "; ", format_size(allocator.capacity), " total capacity; ",
                        format_size(allocator.stats.allocated_bytes[0].current), " already allocated; ",
                        format_size(allocator.stats.active_bytes[0].current), " current active; ",
                        format_size(allocator.free_on_device()), " free; ",
                        allocator.fraction < 1 ? format_size(allocator.allowed()) + " allowed; " : "",
                        format_size(allocator.reserved()), " reserved in total by PyTorch) ");
  }
  constexpr std::string_view kHint =
      "If far more is reserved than allocated, max_split_size_mb may lessen fragmentation.";
  TORCH_CHECK_WITH(OutOfMemoryError, false, message, note.empty() ? kHint : note);
}

void rethrow_host_shortage(const c10::Error& error, DeviceIndex device) {
  constexpr std::string_view kLead = "can't allocate memory: you tried to allocate ";
  const size_t at = error.msg().find(kLead);
  if (at == std::string::npos) return;
  fail_out_of_memory(std::strtoull(error.msg().c_str() + at + kLead.size(), nullptr, 10), device,
                     "The host, whose memory the simulated device uses, could not supply it.");
}

void record_stream(const c10::DataPtr& data, Stream& stream) {
  Allocation* allocation = allocation_of(data);
  if (allocation == nullptr) return;
  const auto held = lock();
  if (allocation->block == nullptr || allocation->block->arena.stream == stream.key()) return;
  if (!std::ranges::count(allocation->recorded_streams, &stream)) allocation->recorded_streams.push_back(&stream);
}

void erase_stream(const c10::DataPtr& data, Stream& stream) {
  const auto held = lock();
  if (Allocation* allocation = allocation_of(data)) std::erase(allocation->recorded_streams, &stream);
}

void empty_cache() {
  const auto held = lock();
  for (DeviceIndex device = 0; device < device_count(); ++device) release_cache(device);
}

c10::DeviceAllocator* device_allocator() {
  static auto* const instance = new Allocator;
  return instance;
}

CachingAllocator& allocator_of(DeviceIndex device) { return books().allocators[device]; }

void configure_allocators(const Settings& settings) {
  for (CachingAllocator& allocator : books().allocators) {
    if (settings.capacity != simulator->settings.capacity) allocator.capacity = settings.capacity;
    if (settings.allocator != simulator->settings.allocator) allocator.options = settings.allocator;
  }
}

void add_oom_hook(ab_npu_oom_hook hook, void* context) {
  const std::lock_guard held(oom_hooks().mutex);
  oom_hooks().all.emplace_back(hook, context);
}

void remove_oom_hook(ab_npu_oom_hook hook, void* context) {
  const std::lock_guard held(oom_hooks().mutex);
  const auto found = std::ranges::find(oom_hooks().all, std::pair(hook, context));
  if (found == oom_hooks().all.end()) fail(AB_ERROR_VALUE, "that hook was not added with that context");
  oom_hooks().all.erase(found);
}

PoolId new_pool() {
  const auto held = lock();
  return ++books().last_pool;
}

void retain_pool(PoolId pool) {
  const auto held = lock();
  check_pool(pool);
  ++books().pool_uses[pool];
}

void release_pool(PoolId pool) {
  const auto held = lock();
  const auto uses = books().pool_uses.find(pool);
  if (uses == books().pool_uses.end()) fail(AB_ERROR_VALUE, "memory pool ", pool, " is not retained");
  if (--uses->second == 0) books().pool_uses.erase(uses);
}

int64_t pool_use_count(PoolId pool) {
  const auto held = lock();
  check_pool(pool);
  const auto uses = books().pool_uses.find(pool);
  return uses == books().pool_uses.end() ? 0 : uses->second;
}

void begin_pool(PoolId pool, DeviceIndex device) {
  const auto held = lock();
  check_pool(pool);
  books().pool_scopes.push_back({std::this_thread::get_id(), device, pool});
}

void end_pool(PoolId pool, DeviceIndex device) {
  const auto held = lock();
  auto& scopes = books().pool_scopes;
  const auto scope = std::find_if(scopes.rbegin(), scopes.rend(), [&](const PoolScope& open) {
    return open.thread == std::this_thread::get_id() && open.device == device && open.pool == pool;
  });
  if (scope == scopes.rend()) {
    fail(AB_ERROR_VALUE, "this thread is not allocating from pool ", pool, " on npu:", +device);
  }
  scopes.erase(std::next(scope).base());
}

}  // namespace ab::device
