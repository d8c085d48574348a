#include "npu/simulator/memory/allocation.h"

#include "core/devices/shortage.h"
#include "core/devices/statistics.h"
#include "npu/simulator/memory/values.h"
#include "npu/simulator/streams/ordering.h"

namespace ab::device {
namespace {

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
  Site made;
};

// Guarded by the lock.
struct MemoryState {
  CachingAllocator allocators[kMaxDevices];
  std::vector<HeldBlock> held[kMaxDevices];
  std::vector<Straggler> stragglers[kMaxDevices];
};

auto& memory_state = *new MemoryState;

std::atomic<bool> keeps_history = false;

void set_caller(DeviceIndex device, const Site& site) {
  allocator_of(device).caller = site;
  allocator_of(device).now = simulator->host_time;
}

void recycle_held(DeviceIndex device, bool wait) {
  std::erase_if(memory_state.held[device], [&](const HeldBlock& held) {
    const bool passed = std::ranges::all_of(held.until, [&](const auto& point) {
      return !point.first->blocked && (wait || point.second <= simulator->host_time);
    });
    if (passed) allocator_of(device).recycle(held.block);
    return passed;
  });
}

// A card synchronises its streams here. A program cannot rely on a shortage of memory, so that orders nothing.
void release_cache(DeviceIndex device) {
  ++allocator_of(device).stats.num_sync_all_streams;
  recycle_held(device, /*wait=*/true);
  allocator_of(device).release_cached([](PoolId pool) { return !is_retained(pool); });
}

void leave_stragglers(const Allocation& allocation) {
  const Block& block = *allocation.block;
  if (allocation.history.used_only_by(block.arena.stream)) return;
  const Lane& owner = find_stream(allocation.device, block.arena.stream % kStreamIds).lane;
  // Merge each stream's unfinished accesses into one that spans them all, and that names the latest operator.
  std::map<StreamKey, Access> unfinished;
  allocation.history.for_each([&](StreamKey stream, const Access& access) {
    const auto is_stream = [&](const Stream* recorded) { return recorded->key() == stream; };
    if (access.inherited || owner.follows({stream, access.epoch}, simulator->host) ||
        std::ranges::any_of(allocation.recorded_streams, is_stream)) {
      return;
    }
    Access& all = unfinished.try_emplace(stream, access).first->second;
    const int64_t begin = std::min(all.region.begin, access.region.begin);
    const Access& latest = access.epoch >= all.epoch ? access : all;
    all = {Region::dense(begin, std::max(all.region.end, access.region.end) - begin),
           latest.epoch,
           latest.actor,
           all.write || access.write,
           /*approximate=*/false,
           /*inherited=*/true};
  });
  auto& stragglers = memory_state.stragglers[allocation.device];
  for (auto& [stream, access] : unfinished) {
    access.region = Region::dense(block.address + access.region.begin, access.region.run);
    std::erase_if(stragglers,
                  [&](const Straggler& old) { return old.stream == stream && old.access.region == access.region; });
    stragglers.push_back({stream, &owner, std::move(access), block.site});
  }
}

void inherit_stragglers(Allocation& allocation) {
  auto& stragglers = memory_state.stragglers[allocation.device];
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
  if (!simulator->settings.values) note_peak(allocator);
  if (block->state == Block::kUncached) {
    allocator.free_uncached(block);
  } else {
    leave_stragglers(allocation);
    allocation.freed_address = block->arena.pool == 0 ? block->address : 0;
    allocator.deallocate(block);
    if (allocation.recorded_streams.empty()) {
      allocator.recycle(block);
    } else {
      HeldBlock& held = memory_state.held[allocation.device].emplace_back(block);
      for (const Stream* stream : allocation.recorded_streams) held.until.emplace_back(stream, stream->lane.time);
    }
  }
  allocation.block = nullptr;
  allocation.recorded_streams.clear();
}

void delete_allocation(void* context) {
  const auto allocation = c10::intrusive_ptr<Allocation>::reclaim(static_cast<Allocation*>(context));
  const Site site = keeps_history ? current_site() : Site();
  const auto held = lock();
  if (keeps_history) set_caller(allocation->device, site);
  release_block(*allocation);
}

// Replaces the allocation's block by one for nbytes, if there is room.
bool try_charge(Allocation& allocation, size_t nbytes, Stream& stream, const Site& site, bool first_try) {
  const auto held = lock();
  CachingAllocator& allocator = allocator_of(stream.device);
  if (keeps_history) set_caller(stream.device, site);
  if (!memory_state.held[stream.device].empty()) recycle_held(stream.device, /*wait=*/false);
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
  block->owner = &allocation;
  block->site = site;
  simulator->used = true;
  if (!memory_state.stragglers[stream.device].empty()) inherit_stragglers(allocation);
  return true;
}

void charge(Allocation& allocation, size_t nbytes, Stream& stream, const Site& site) {
  allocation.device = stream.device;
  if (nbytes == 0) return;
  if (nbytes >= size_t{1} << 60) fail_out_of_memory(nbytes, stream.device);
  if (try_charge(allocation, nbytes, stream, site, /*first_try=*/true)) return;
  run_oom_hooks();
  if (!try_charge(allocation, nbytes, stream, site, /*first_try=*/false)) fail_out_of_memory(nbytes, stream.device);
}

c10::intrusive_ptr<Allocation> charged_allocation(c10::Storage host, size_t nbytes, Stream& stream, const Site& site) {
  auto allocation = c10::make_intrusive<Allocation>();
  allocation->host = std::move(host);
  allocation->diversion = stream.diversion;
  charge(*allocation, nbytes, stream, site);
  return allocation;
}

void reset_each(DeviceStats& stats, void (Stat::*how)()) {
  for (const auto& [key, member] : kPooledStats) {
    for (Stat& stat : stats.*member) (stat.*how)();
  }
  for (const auto& [key, member] : kPlainStats) (stats.*member.*how)();
}

class Allocator final : public compat::DeviceAllocator {
 public:
  c10::DataPtr allocate(size_t nbytes) override { return device::allocate(nbytes, current_stream(resolve_device(-1))); }
  void copy_data(void* to, const void* from, size_t count) const override { default_copy_data(to, from, count); }
  bool initialized() override { return true; }
  void emptyCache(c10::MempoolId_t) override { empty_cache(); }
  void recordStream(const c10::DataPtr& data, c10::Stream stream) override { record_stream(data, find_stream(stream)); }

  DeviceStats getDeviceStats(DeviceIndex device) override {
    const CachingAllocator& allocator = allocator_of(resolve_device(device));
    const auto held = lock();
    DeviceStats stats = allocator.stats;
    // Unlimited becomes -1, as in torch.
    stats.max_split_size = static_cast<int64_t>(allocator.options.max_split_size);
    return stats;
  }

  void resetAccumulatedStats(DeviceIndex device) override {
    DeviceStats& stats = allocator_of(resolve_device(device)).stats;
    const auto held = lock();
    reset_each(stats, &Stat::reset_accumulated);
    for (const auto& [key, member] : kStatCounters) stats.*member = 0;
  }

  void resetPeakStats(DeviceIndex device) override {
    const auto held = lock();
    reset_each(allocator_of(resolve_device(device)).stats, &Stat::reset_peak);
  }

  std::pair<size_t, size_t> getMemoryInfo(DeviceIndex device) override {
    const CachingAllocator& allocator = allocator_of(resolve_device(device));
    const auto held = lock();
    return {allocator.free_on_device(), allocator.capacity};
  }
};

}  // namespace

c10::Storage Allocation::new_host(size_t nbytes) {
  return simulator->settings.values ? poisoned_storage(nbytes, unused_poison) : untouched_storage(nbytes);
}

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
  check_not_forked();
  auto allocation = charged_allocation({}, nbytes, stream, current_site());
  try {
    c10::Storage host = allocation->new_host(nbytes);
    const auto held = lock();  // Another thread may be searching the blocks for an address.
    allocation->host = std::move(host);
  } catch (const c10::Error& error) {
    delete_allocation(allocation.release());
    rethrow_host_shortage(error, stream.device);
    throw;
  }
  return data_ptr(std::move(allocation));
}

c10::DataPtr adopt(c10::Storage host, Stream& stream, const Site& site) {
  const size_t nbytes = host.nbytes();
  auto allocation = charged_allocation(std::move(host), nbytes, stream, site);
  return data_ptr(std::move(allocation));
}

void follow_host(c10::DataPtr& data, Allocation& allocation) noexcept {
  if (data.get() == allocation.host.data() || allocation_of(data) != &allocation) return;
  data = data_ptr(c10::intrusive_ptr<Allocation>::reclaim(static_cast<Allocation*>(data.release_context())));
}

void recharge(Allocation& allocation, Stream& stream, const Site& site) {
  charge(allocation, allocation.host.nbytes(), stream, site);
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
  simulator->before_device_wait();
  if (synchronize_what_can_finish()) {
    report_limit("empty_cache", "on a card it waits for the device, which a graph capture forbids");
  }
  const Site site = current_site();
  const auto held = lock();
  for (DeviceIndex device = 0; device < device_count(); ++device) {
    set_caller(device, site);
    release_cache(device);
  }
}

std::vector<std::string> take_hazards() {
  std::set<std::string> hazards;
  const auto held = lock();
  for (auto& stragglers : memory_state.stragglers) {
    for (const auto& [stream, owner, access, made] : std::exchange(stragglers, {})) {
      if (owner->follows({stream, access.epoch}, simulator->host)) continue;
      hazards.insert(c10::str("NPU hazard: memory freed without record_stream. A tensor made on ",
                              stream_name(owner->now.stream), made.clause(), " was freed while ", access.actor.op,
                              " on ", stream_name(stream), access.actor.site.clause(),
                              " may still have been using it, and would have raced with whatever took its block next.",
                              stream_origin(stream)));
    }
  }
  return {hazards.begin(), hazards.end()};
}

void record_memory_history(size_t limit) {
  const auto held = lock();
  keeps_history = limit != 0;
  for (CachingAllocator& allocator : memory_state.allocators) {
    allocator.history_limit = limit;
    if (limit != 0) allocator.history.clear();
  }
}

compat::DeviceAllocator* device_allocator() {
  static auto* const instance = new Allocator;
  return instance;
}

CachingAllocator& allocator_of(DeviceIndex device) { return memory_state.allocators[device]; }

void configure_allocators(const Settings& settings) {
  for (CachingAllocator& allocator : memory_state.allocators) {
    if (settings.capacity != simulator->settings.capacity) allocator.capacity = settings.capacity;
    if (settings.allocator != simulator->settings.allocator) allocator.set_options(settings.allocator);
  }
}

}  // namespace ab::device
