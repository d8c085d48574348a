#include <ATen/ops/_pin_memory.h>

#include "core/devices/accelerators.h"
#include "core/devices/api/objects.h"
#include "core/devices/statistics.h"

namespace ab {
namespace {

// Older releases do not count these.
int64_t oom_rejections(const auto& stats) {
  if constexpr (requires { stats.num_oom_rejections; }) return stats.num_oom_rejections;
  return 0;
}

}  // namespace

std::vector<std::pair<std::string, int64_t>> memory_figures(c10::Device device, std::string_view prefix) {
  const DeviceStats stats = backend_of(device).allocator().getDeviceStats(with_index(device).index());
  std::vector<std::pair<std::string, int64_t>> figures;
  const auto add = [&](std::string_view key, std::string_view pool, const Stat& stat) {
    if (!prefix.empty() && !prefix.starts_with(key)) return;
    for (const auto& [field, member] : kStatFields) {
      figures.emplace_back(std::string(key).append(pool).append(field), stat.*member);
    }
  };
  constexpr std::array kPools{".all.", ".small_pool.", ".large_pool."};
  for (const auto& [key, member] : kPooledStats) {
    for (size_t pool = 0; pool < kPools.size(); ++pool) add(key, kPools[pool], (stats.*member)[pool]);
  }
  for (const auto& [key, member] : kPlainStats) add(key, ".", stats.*member);
  for (const auto& [key, member] : kStatCounters) figures.emplace_back(key, stats.*member);
  figures.emplace_back("num_oom_rejections", oom_rejections(stats));
  figures.emplace_back("max_split_size", stats.max_split_size);
  return figures;
}

int64_t memory_figure(c10::Device device, std::string_view key) {
  for (const auto& [name, figure] : memory_figures(device, key)) {
    if (name == key) return figure;
  }
  fail(AB_ERROR_VALUE, "no memory statistic is named '", key, "'; one is allocated_bytes.all.current");
}

void give_memory_info(int64_t* free_bytes, int64_t* total_bytes, c10::Device device) {
  const auto [free, total] = backend_of(device).memory_info(with_index(device).index());
  out::put(free_bytes, free);
  out::put(total_bytes, total);
}

}  // namespace ab

using namespace ab;

ab_error* ab_device_memory_stat(int64_t* result, ab_device device, const char* key) {
  return guarded(__func__,
                 [&] { out::put(result, memory_figure(split_device(device, "device"), in::string(key, "key"))); });
}

ab_error* ab_device_memory_stats(char*** keys, int* keys_len, int64_t** figures, int* figures_len, ab_device device) {
  return guarded(__func__, [&] {
    std::tuple<std::vector<std::string>, std::vector<int64_t>> columns;
    for (auto& [key, figure] : memory_figures(split_device(device, "device"))) {
      std::get<0>(columns).push_back(std::move(key));
      std::get<1>(columns).push_back(figure);
    }
    give(std::move(columns), out::Strings(keys, keys_len), out::Ints(figures, figures_len));
  });
}

ab_error* ab_device_memory_info(int64_t* free_bytes, int64_t* total_bytes, ab_device device) {
  return guarded(__func__, [&] { give_memory_info(free_bytes, total_bytes, split_device(device, "device")); });
}

ab_error* ab_device_reset_peak_memory_stats(ab_device device) {
  return guarded(__func__, [&] {
    const c10::Device target = with_index(split_device(device, "device"));
    backend_of(target).allocator().resetPeakStats(target.index());
  });
}

ab_error* ab_device_reset_accumulated_memory_stats(ab_device device) {
  return guarded(__func__, [&] {
    const c10::Device target = with_index(split_device(device, "device"));
    backend_of(target).allocator().resetAccumulatedStats(target.index());
  });
}

ab_error* ab_device_empty_cache(ab_device device) {
  return guarded(__func__, [&] {
    // Where nothing is cached, there is nothing to release.
    if (auto* allocator = backend_of(split_device(device, "device")).caching_allocator()) allocator->emptyCache();
  });
}

ab_error* ab_device_pin_memory(ab_tensor* result, ab_device device, ab_tensor tensor) {
  return guarded(__func__, [&] {
    const c10::Device target = split_device(device, "device");
    const at::Tensor& source = in::tensor(tensor, "tensor");
    if (!source.is_cpu()) fail(AB_ERROR_VALUE, "argument 'tensor' is on ", source.device(), ", not on the CPU");
    started_backend_of(target);
    give(is_host(target) ? source.clone() : at::_pin_memory(source, target), out::Tensor(result));
  });
}
