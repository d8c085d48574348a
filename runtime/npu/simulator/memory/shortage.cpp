#include "npu/simulator/memory/shortage.h"

#include "npu/simulator/memory/allocation.h"

namespace ab::device {
namespace {

using c10::CachingAllocator::format_size;

// Lists the lines of the program whose allocations hold the most memory. The lock must be held.
std::string largest_allocations(const CachingAllocator& allocator) {
  constexpr size_t kShown = 5;
  struct Holder {
    size_t bytes = 0;
    size_t count = 0;
    Site site;
  };
  // Where no line is known, each allocation stands alone.
  std::map<std::pair<const void*, const void*>, Holder> by_line;
  allocator.for_each_allocated([&](const Block& block) {
    const void* line = block.site.location;
    Holder& holder = by_line[{line != nullptr ? line : &block, block.site.origin}];
    holder = {holder.bytes + block.size, holder.count + 1, block.site};
  });
  std::vector<Holder> holders;
  for (const auto& [line, holder] : by_line) holders.push_back(holder);
  std::ranges::sort(holders, std::greater(), &Holder::bytes);
  std::string text;
  for (const auto& [bytes, count, site] : std::span(holders).first(std::min(kShown, holders.size()))) {
    text += c10::str("\n  ", format_size(bytes), count > 1 ? c10::str(" in ", count, " blocks") : "", site.clause());
  }
  return text;
}

}  // namespace

void fail_out_of_memory(size_t nbytes, DeviceIndex device, std::string_view note) {
  std::string message = "NPU out of memory. Tried to allocate ", holders;
  const Site site = current_site();
  {
    const auto held = lock();
    CachingAllocator& allocator = allocator_of(device);
    ++allocator.stats.num_ooms;
    allocator.caller = site;
    allocator.note("oom", allocator.free_on_device(), nbytes, current_stream(device).key());
    holders = largest_allocations(allocator);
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
  TORCH_CHECK_WITH(OutOfMemoryError, false, message, note.empty() ? kHint : note,
                   holders.empty() ? "" : "\nThe largest live allocations:", holders);
}

void note_peak(CachingAllocator& allocator) {
  if (std::exchange(allocator.peak_is_new, false)) allocator.peak_holders = largest_allocations(allocator);
}

void rethrow_host_shortage(const c10::Error& error, DeviceIndex device) {
  constexpr std::string_view kLead = "can't allocate memory: you tried to allocate ";
  const size_t at = error.msg().find(kLead);
  if (at == std::string::npos) return;
  fail_out_of_memory(std::strtoull(error.msg().c_str() + at + kLead.size(), nullptr, 10), device,
                     "The host, whose memory the simulated device uses, could not supply it.");
}

}  // namespace ab::device
