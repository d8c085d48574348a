#include "npu/simulator/memory/pools.h"

#include <thread>

#include "core/handles/error.h"
#include "npu/simulator/memory/allocation.h"
#include "npu/simulator/streams/capture.h"

namespace ab::device {
namespace {

struct ActivePool {
  std::thread::id thread;
  DeviceIndex device;
  PoolId pool;
};

// Guarded by the lock.
struct Pools {
  std::vector<ActivePool> active;
  std::map<PoolId, int64_t> uses;
  PoolId last = 0;
};

auto& pools = *new Pools;

void check_pool(PoolId pool) {
  if (pool <= 0 || pool > pools.last) fail(AB_ERROR_VALUE, "no memory pool has the id ", pool);
}

}  // namespace

PoolId new_pool() {
  const auto held = lock();
  return ++pools.last;
}

void retain_pool(PoolId pool) {
  const auto held = lock();
  check_pool(pool);
  ++pools.uses[pool];
}

void release_pool(PoolId pool) {
  const auto held = lock();
  const auto uses = pools.uses.find(pool);
  if (uses == pools.uses.end()) fail(AB_ERROR_VALUE, "memory pool ", pool, " is not retained");
  if (--uses->second != 0) return;
  pools.uses.erase(uses);
  for (DeviceIndex device = 0; device < device_count(); ++device) allocator_of(device).revisit(pool);
}

int64_t pool_use_count(PoolId pool) {
  const auto held = lock();
  check_pool(pool);
  const auto uses = pools.uses.find(pool);
  return uses == pools.uses.end() ? 0 : uses->second;
}

void begin_pool(PoolId pool, DeviceIndex device) {
  const auto held = lock();
  check_pool(pool);
  pools.active.push_back({std::this_thread::get_id(), device, pool});
}

void end_pool(PoolId pool, DeviceIndex device) {
  const auto held = lock();
  auto& active = pools.active;
  const auto entry = std::find_if(active.rbegin(), active.rend(), [&](const ActivePool& open) {
    return open.thread == std::this_thread::get_id() && open.device == device && open.pool == pool;
  });
  if (entry == active.rend()) {
    fail(AB_ERROR_VALUE, "this thread is not allocating from pool ", pool, " on npu:", +device);
  }
  active.erase(std::next(entry).base());
}

PoolId pool_for(const Stream& stream) {
  if (stream.capture) return stream.capture->pool;
  for (auto entry = pools.active.rbegin(); entry != pools.active.rend(); ++entry) {
    if (entry->device == stream.device && entry->thread == std::this_thread::get_id()) return entry->pool;
  }
  return 0;
}

bool is_retained(PoolId pool) { return pools.uses.contains(pool); }

}  // namespace ab::device
