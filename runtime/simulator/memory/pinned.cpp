#include "simulator/memory/pinned.h"

#include <ATen/core/CachingHostAllocator.h>
#include <c10/core/CPUAllocator.h>
#include <c10/util/hash.h>

#include <cstring>
#include <map>
#include <set>

#include "simulator/memory/poison.h"
#include "simulator/streams/state.h"

namespace ab::device::pinned {

struct Buffer {
  // The host sees poison in place of these bytes until it has waited.
  struct Download {
    Region region;
    Point done;
    std::string bytes;
  };
  // A card would read the source at any time up to `done`, so it must not change before then.
  struct Upload {
    Region region;
    Point done;
    size_t digest;
  };

  c10::DataPtr memory;
  size_t size;
  History history;
  std::vector<Download> downloads;  // Oldest first.
  std::vector<Upload> uploads;

  char* data() const { return static_cast<char*>(memory.get()); }

  void conceal(const Region& region) const {
    region.for_each_run([&](int64_t offset) { std::memset(data() + offset, kPoison, region.run); });
  }

  void reveal(const Download& download) const {
    const char* next = download.bytes.data();
    download.region.for_each_run([&](int64_t offset) {
      std::memcpy(data() + offset, next, download.region.run);
      next += download.region.run;
    });
  }

  size_t digest(const Region& region) const {
    size_t hash = 0;
    region.for_each_run([&](int64_t offset) {
      hash = c10::hash_combine(hash, std::hash<std::string_view>()(std::string_view(data() + offset, region.run)));
    });
    return hash;
  }

  // Checks the uploads that `pick` selects. Forgets the changed ones, and those for which `forget` holds.
  template <typename Pick, typename Forget>
  void verify(Pick pick, Forget forget, std::string& race) {
    std::erase_if(uploads, [&](const Upload& upload) {
      if (!pick(upload)) return false;
      if (digest(upload.region) == upload.digest) return static_cast<bool>(forget(upload));
      if (race_mode != AB_NPU_CHECK_OFF) {
        race =
            c10::str("NPU race: pinned source changed before its copy completed. A write on the host changed pinned ",
                     "memory that a non-blocking aten::copy_ on ", stream_name(upload.done.stream),
                     " may still have been reading. Call synchronize on that stream, or on an event recorded after ",
                     "the copy, before writing to the source.");
      }
      return true;
    });
  }
};

namespace {

constexpr auto kAlways = [](const auto&) { return true; };

struct Registry {
  std::map<const char*, Buffer> buffers;
  std::set<Buffer*> busy;
  std::string unreported_race;  // Found while freeing, where nothing can be raised.
  at::HostStats stats;

  Buffer* find(const void* pointer) {
    const auto* byte = static_cast<const char*>(pointer);
    auto next = buffers.upper_bound(byte);
    if (next == buffers.begin()) return nullptr;
    --next;
    return byte < next->first + next->second.size ? &next->second : nullptr;
  }

  // Nothing is cached, so what is in use is all that there is.
  auto counts() { return std::array{&stats.active_requests, &stats.allocations}; }
  auto sizes() { return std::array{&stats.active_bytes, &stats.allocated_bytes}; }
};

Registry& registry() {
  static auto* const instance = new Registry;
  return *instance;
}

void free_buffer(void* pointer) {
  const auto held = lock();
  auto node = registry().buffers.extract(static_cast<const char*>(pointer));
  Buffer& buffer = node.mapped();
  buffer.verify(kAlways, kAlways, registry().unreported_race);
  registry().busy.erase(&buffer);
  for (auto* stat : registry().counts()) stat->decrease(1);
  for (auto* stat : registry().sizes()) stat->decrease(buffer.size);
}

class Allocator final : public at::HostAllocator {
 public:
  c10::DataPtr allocate(size_t nbytes) override {
    if (nbytes == 0) return {};
    c10::DataPtr memory = c10::GetCPUAllocator()->allocate(nbytes);
    auto* data = static_cast<char*>(std::memset(memory.get(), kPoison, nbytes));
    const auto held = lock();
    registry().buffers.emplace(data, Buffer{std::move(memory), nbytes, {}, {}, {}});
    for (auto* stat : registry().counts()) stat->increase(1);
    for (auto* stat : registry().sizes()) stat->increase(nbytes);
    return {data, data, free_buffer, c10::kCPU};
  }

  void copy_data(void* to, const void* from, size_t count) const override { default_copy_data(to, from, count); }
  // Copies have run by the time that a buffer is freed, so its reuse never has to be put off.
  bool record_event(void* pointer, void*, c10::Stream) override { return contains(pointer); }
  void empty_cache() override {}

  at::HostStats get_stats() override {
    const auto held = lock();
    return registry().stats;
  }
  void reset_accumulated_stats() override { reset(&c10::CachingAllocator::Stat::reset_accumulated); }
  void reset_peak_stats() override { reset(&c10::CachingAllocator::Stat::reset_peak); }

 private:
  static void reset(void (c10::CachingAllocator::Stat::*how)()) {
    const auto held = lock();
    for (auto* stat : registry().counts()) (stat->*how)();
    for (auto* stat : registry().sizes()) (stat->*how)();
  }
};

}  // namespace

at::HostAllocator* allocator() {
  static auto* const instance = new Allocator;
  return instance;
}

bool contains(const void* pointer) {
  const auto held = lock();
  return registry().find(pointer) != nullptr;
}

std::optional<Transfer> Transfer::of(const at::Tensor& host, bool download) {
  if (host.numel() == 0) return std::nullopt;
  const auto* start = static_cast<const char*>(host.storage().data());
  Buffer* buffer;
  {
    const auto held = lock();
    buffer = registry().find(start);
  }
  if (buffer == nullptr) return std::nullopt;
  return Transfer(host, buffer, Region::of(*host.unsafeGetTensorImpl(), start - buffer->data()), download);
}

Use Transfer::use() const { return {&buffer_->history, host_.unsafeGetTensorImpl(), region_, download_}; }

void Transfer::begin() const {
  std::string race;
  {
    const auto held = lock();
    const auto touched = [&](const auto& copy) { return copy.region.overlaps(region_); };
    buffer_->verify(touched, [&](const Buffer::Upload&) { return download_; }, race);
    if (!download_ && (race.empty() || race_mode != AB_NPU_CHECK_ERROR)) {
      // The device itself does see what its earlier copies wrote.
      for (const auto& download : buffer_->downloads) {
        if (touched(download)) buffer_->reveal(download);
      }
    }
  }
  report_race(race);
}

void Transfer::end(Point done) const {
  const auto held = lock();
  const bool pending = !simulator->host.includes(done);
  if (pending) registry().busy.insert(buffer_);
  if (download_) {
    std::erase_if(buffer_->downloads, [&](const Buffer::Download& old) { return region_.covers(old.region); });
    if (!pending) return;
    std::string bytes;
    bytes.reserve(region_.size());
    region_.for_each_run([&](int64_t offset) { bytes.append(buffer_->data() + offset, region_.run); });
    buffer_->downloads.push_back({region_, done, std::move(bytes)});
    buffer_->conceal(region_);
    return;
  }

  bool from_device = false;
  for (const auto& download : buffer_->downloads) {
    if (!download.region.overlaps(region_)) continue;
    buffer_->conceal(download.region);
    from_device = true;
  }
  if (!pending || from_device || race_mode == AB_NPU_CHECK_OFF) return;
  std::erase_if(buffer_->uploads, [&](const Buffer::Upload& old) {
    return old.done.stream == done.stream && region_.covers(old.region);
  });
  buffer_->uploads.push_back({region_, done, buffer_->digest(region_)});
}

std::string settle() {
  std::string race = std::exchange(registry().unreported_race, {});
  const auto done = [](const auto& copy) { return simulator->host.includes(copy.done); };
  std::erase_if(registry().busy, [&](Buffer* buffer) {
    buffer->verify(done, kAlways, race);
    for (const auto& download : buffer->downloads) {
      if (done(download)) buffer->reveal(download);
    }
    if (std::erase_if(buffer->downloads, done) != 0) {
      for (const auto& download : buffer->downloads) buffer->conceal(download.region);
    }
    return buffer->uploads.empty() && buffer->downloads.empty();
  });
  return race;
}

}  // namespace ab::device::pinned
