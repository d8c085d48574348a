#include "npu/simulator/memory/poison.h"

#include <c10/core/CPUAllocator.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstring>

#include "core/devices/allocated_bytes.h"

namespace ab::device {
namespace {

constexpr size_t kPoisonTile = size_t{16} << 20;
// Writing to a lazy storage is several times slower, and most tensors are written as soon as they are made. So poison
// is written at once until this much of it lies unused.
constexpr size_t kMostUnused = 4 * kPoisonTile;
constexpr size_t kLeastLazy = 128 << 10;

// An in-memory file of poison, or -1 where the system has none to give.
int make_tile() {
  const int file = memfd_create("atenbind-poison", MFD_CLOEXEC);
  if (file < 0) return -1;
  const std::string page(1 << 16, static_cast<char>(kPoison));
  for (size_t done = 0; done < kPoisonTile; done += page.size()) {
    if (write(file, page.data(), page.size()) != static_cast<ssize_t>(page.size())) {
      close(file);
      return -1;
    }
  }
  return file;
}

// Covers the range with copy-on-write views of one tile, so a cache of 50 GiB can be made on a laptop.
c10::DataPtr map_lazily(size_t length) {
  static const int tile = make_tile();
  if (tile < 0) return {};
  void* start = mmap(nullptr, length, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (start == MAP_FAILED) return {};
  count_mapped_bytes(length);
  const auto unmap = [length](void* pointer) {
    munmap(pointer, length);
    count_mapped_bytes(-static_cast<int64_t>(length));
  };
  auto data = c10::InefficientStdFunctionContext::makeDataPtr(start, unmap, c10::kCPU);
  for (size_t offset = 0; offset < length; offset += kPoisonTile) {
    if (mmap(static_cast<char*>(start) + offset, std::min(kPoisonTile, length - offset), PROT_READ | PROT_WRITE,
             MAP_PRIVATE | MAP_FIXED | MAP_NORESERVE, tile, 0) == MAP_FAILED) {
      return {};
    }
  }
  return data;
}

}  // namespace

c10::Storage poisoned_storage(size_t nbytes, std::atomic<size_t>& unused) {
  c10::Allocator* allocator = c10::GetCPUAllocator();
  const bool counts = nbytes >= kLeastLazy;
  c10::DataPtr data = counts && all_unused_poison + nbytes >= kMostUnused ? map_lazily(nbytes) : c10::DataPtr();
  if (!data) {
    data = allocator->allocate(nbytes);
    if (nbytes != 0) std::memset(data.get(), kPoison, nbytes);
    if (counts) all_unused_poison += unused = nbytes;
  }
  return {c10::Storage::use_byte_size_t(), nbytes, std::move(data), allocator, /*resizable=*/true};
}

}  // namespace ab::device
