#include "npu/simulator/memory/pinned.h"

#include <ATen/core/CachingHostAllocator.h>
#include <c10/core/CPUAllocator.h>
#include <c10/core/impl/COW.h>
#include <c10/util/hash.h>

#include <cstring>
#include <list>
#include <map>

#include "core/devices/pinning.h"
#include "npu/simulator/base/compat.h"
#include "npu/simulator/memory/poison.h"
#include "npu/simulator/streams/state.h"

namespace ab::device::pinned {

// A copy that the host has not waited for. The host sees poison in place of a download's bytes. A card would read an
// upload's source at any time until it is done, so that must not change.
struct Copy {
  Buffer* buffer;
  Region region;
  Point done;
  Site site;
  uint64_t order;
  bool download;
  std::string bytes = {};  // What a download will deliver.
  size_t digest = 0;       // A hash of an upload's source.
  bool described = false;
};
using Pending = std::list<Copy>::iterator;

struct Buffer {
  c10::DataPtr memory;
  size_t size;
  History history = {};
  RegionIndex<Pending> copies[2] = {};  // Uploads, then downloads.

  char* data() const { return static_cast<char*>(memory.get()); }

  // Oldest first.
  std::vector<Pending> overlapping(const Region& region, bool downloads) const {
    std::vector<Pending> found = copies[downloads].near(region);
    std::erase_if(found, [&](Pending copy) { return !copy->region.overlaps(region); });
    std::ranges::sort(found, {}, &Copy::order);
    return found;
  }

  void conceal(const Region& region) const {
    region.for_each_run([&](int64_t offset) { std::memset(data() + offset, kPoison, region.run); });
  }

  void reveal(const Copy& download) const {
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
};

namespace {

// Guarded by the lock.
struct Registry {
  std::map<const char*, Buffer> buffers;
  std::map<void*, void*> adopted;  // The address of each buffer that was pinned elsewhere, by its owner's context.
  std::map<StreamKey, std::list<Copy>> queues;  // Each stream's copies, in the order in which they are done.
  int64_t downloads = 0;
  void (*watcher)(bool) = nullptr;
  std::string unreported_race;
  at::HostStats stats;

  void add(Copy copy) {
    auto& queue = queues[copy.done.stream];
    const Pending added = queue.insert(queue.end(), std::move(copy));
    added->buffer->copies[added->download].insert(added->region, added);
    if (added->download && downloads++ == 0) watcher(true);
  }

  void forget(Pending copy) {
    copy->buffer->copies[copy->download].erase(copy->region, copy);
    if (copy->download && --downloads == 0) watcher(false);
    queues[copy->done.stream].erase(copy);
  }

  Buffer* find(const void* pointer) {
    const auto* byte = static_cast<const char*>(pointer);
    auto next = buffers.upper_bound(byte);
    if (next == buffers.begin()) return nullptr;
    --next;
    return byte < next->first + next->second.size ? &next->second : nullptr;
  }

  Buffer& add(c10::DataPtr memory, size_t nbytes) {
    for (auto* stat : counts()) stat->increase(1);
    for (auto* stat : sizes()) stat->increase(nbytes);
    const auto* data = static_cast<const char*>(memory.get());
    return buffers.emplace(data, Buffer{std::move(memory), nbytes}).first->second;
  }

  // Nothing is cached, so what is in use is all that there is.
  std::array<c10::CachingAllocator::Stat*, 2> counts() { return compat::host_counts(stats); }
  std::array<c10::CachingAllocator::Stat*, 2> sizes() { return compat::host_sizes(stats); }
};

auto& registry = *new Registry;

// Whether an upload's source is unchanged. If not, `race` describes it. `next` is any copy that is about to begin.
bool is_intact(const Copy& upload, std::string& race, const Site* next = nullptr) {
  if (upload.buffer->digest(upload.region) == upload.digest) return true;
  if (race_mode == AB_NPU_CHECK_OFF) return false;
  race = c10::str("NPU race: pinned source changed before its copy completed. A write on the host changed pinned ",
                  "memory that a non-blocking aten::copy_ on ", stream_name(upload.done.stream),
                  " may still have been reading. Call synchronize on that stream, or on an event recorded after ",
                  "the copy, before writing to the source.", stream_origin(upload.done.stream),
                  "\n  later: a write on the host", next != nullptr ? ", before aten::copy_" + next->clause() : "",
                  "\n  earlier: aten::copy_", upload.site.clause());
  return false;
}

template <typename IsDone>
std::string complete(IsDone is_done) {
  std::string race = std::exchange(registry.unreported_race, {});
  std::vector<Pending> done;
  for (auto& [stream, queue] : registry.queues) {
    for (auto copy = queue.begin(); copy != queue.end() && is_done(copy->done); ++copy) done.push_back(copy);
  }
  // Uploads come first, since revealing a download changes the bytes.
  std::ranges::sort(done, {}, [](Pending copy) { return std::pair(copy->download, copy->order); });
  std::vector<std::pair<const Buffer*, Region>> revealed;
  for (const Pending copy : done) {
    if (copy->download) {
      copy->buffer->reveal(*copy);
      revealed.emplace_back(copy->buffer, copy->region);
    } else {
      is_intact(*copy, race);
    }
    registry.forget(copy);
  }
  for (const auto& [buffer, region] : revealed) {
    for (const Pending later : buffer->overlapping(region, /*downloads=*/true)) buffer->conceal(later->region);
  }
  return race;
}

void free_buffer(void* pointer) {
  const auto held = lock();
  auto node = registry.buffers.extract(static_cast<const char*>(pointer));
  Buffer& buffer = node.mapped();
  for (const bool downloads : {false, true}) {
    for (const Pending copy : buffer.overlapping(Region::dense(0, buffer.size), downloads)) {
      if (!downloads) is_intact(*copy, registry.unreported_race);
      registry.forget(copy);
    }
  }
  for (auto* stat : registry.counts()) stat->decrease(1);
  for (auto* stat : registry.sizes()) stat->decrease(buffer.size);
}

void free_adopted(void* context) {
  free_buffer([&] {
    const auto held = lock();
    return registry.adopted.extract(context).mapped();
  }());
}

// Takes over memory that CUDA pinned, or that was pinned before the simulator started, so that its races show too. The
// pointer keeps its context, by which CUDA knows the block.
Buffer* adopt_pinned(const c10::Storage& storage) {
  c10::DataPtr& data = storage.unsafeGetStorageImpl()->_mutable_data_ptr_no_checks();
  const bool owns_block = storage.allocator() != nullptr && !c10::impl::cow::is_cow_data_ptr(data);
  if (!owns_block || !(is_pinned_early(storage) || is_pinned_by_accelerator(data.get()))) return nullptr;
  const auto held = lock();
  if (Buffer* known = registry.find(data.get())) return known;
  const c10::DeleterFnPtr deleter = data.get_deleter();
  std::ignore = data.compare_exchange_deleter(deleter, free_adopted);
  registry.adopted[data.get_context()] = data.get();
  return &registry.add({data.get(), data.get_context(), deleter, c10::kCPU}, storage.nbytes());
}

class Allocator final : public at::HostAllocator {
 public:
  c10::DataPtr allocate(size_t nbytes) override {
    if (nbytes == 0) return {};
    c10::DataPtr memory = c10::GetCPUAllocator()->allocate(nbytes);
    auto* data = static_cast<char*>(std::memset(memory.get(), kPoison, nbytes));
    const auto held = lock();
    registry.add(std::move(memory), nbytes);
    return {data, data, free_buffer, c10::kCPU};
  }

  void copy_data(void* to, const void* from, size_t count) const override { default_copy_data(to, from, count); }
  // Copies have run by the time that a buffer is freed, so its reuse never has to be put off.
  bool record_event(void* pointer, void*, c10::Stream) override { return contains(pointer); }
  void empty_cache() override {}

  at::HostStats get_stats() override {
    const auto held = lock();
    return registry.stats;
  }
  void reset_accumulated_stats() override { reset(&c10::CachingAllocator::Stat::reset_accumulated); }
  void reset_peak_stats() override { reset(&c10::CachingAllocator::Stat::reset_peak); }

 private:
  static void reset(void (c10::CachingAllocator::Stat::*how)()) {
    const auto held = lock();
    for (auto* stat : registry.counts()) (stat->*how)();
    for (auto* stat : registry.sizes()) (stat->*how)();
  }
};

}  // namespace

at::HostAllocator* allocator() {
  static auto* const instance = new Allocator;
  return instance;
}

bool contains(const void* pointer) {
  const auto held = lock();
  return registry.find(pointer) != nullptr;
}

bool owns(const at::Tensor& tensor) {
  if (!tensor.has_storage()) return false;
  const c10::DeleterFnPtr deleter =
      tensor.storage().unsafeGetStorageImpl()->_mutable_data_ptr_no_checks().get_deleter();
  return deleter == free_buffer || deleter == free_adopted;
}

std::optional<Transfer> Transfer::of(const at::Tensor& host, bool download) {
  if (host.numel() == 0) return std::nullopt;
  const auto* start = static_cast<const char*>(host.storage().data());
  Buffer* buffer;
  {
    const auto held = lock();
    buffer = registry.find(start);
  }
  if (buffer == nullptr) buffer = adopt_pinned(host.storage());
  if (buffer == nullptr) return std::nullopt;
  return Transfer(host, buffer, Region::of(*host.unsafeGetTensorImpl(), start - buffer->data()), download);
}

Use Transfer::use() const { return {&buffer_->history, host_.unsafeGetTensorImpl(), region_, download_}; }

void Transfer::begin(const Site& site) const {
  std::string race;
  {
    const auto held = lock();
    for (const Pending upload : buffer_->overlapping(region_, /*downloads=*/false)) {
      if (!is_intact(*upload, race, &site) || download_) registry.forget(upload);
    }
    if (!download_ && (race.empty() || race_mode != AB_NPU_CHECK_ERROR)) {
      // Unlike the host, the device sees what its earlier downloads wrote.
      for (const Pending download : buffer_->overlapping(region_, /*downloads=*/true)) buffer_->reveal(*download);
    }
  }
  report_race(race);
}

void Transfer::end(Point done, const Site& site) const {
  const auto held = lock();
  const bool pending = !simulator->host.includes(done);
  const auto downloads = buffer_->overlapping(region_, /*downloads=*/true);
  Copy copy{buffer_, region_, done, site, ++simulator->last_id, download_};
  if (download_) {
    for (const Pending old : downloads) {
      if (region_.covers(old->region)) registry.forget(old);
    }
    if (!pending) return;
    copy.bytes.reserve(region_.size());
    region_.for_each_run([&](int64_t offset) { copy.bytes.append(buffer_->data() + offset, region_.run); });
    buffer_->conceal(region_);
    return registry.add(std::move(copy));
  }

  for (const Pending download : downloads) buffer_->conceal(download->region);
  if (!pending || !downloads.empty() || race_mode == AB_NPU_CHECK_OFF) return;
  for (const Pending old : buffer_->overlapping(region_, /*downloads=*/false)) {
    if (old->done.stream == done.stream && region_.covers(old->region)) registry.forget(old);
  }
  copy.digest = buffer_->digest(region_);
  registry.add(std::move(copy));
}

std::string settle() {
  return complete([](Point done) { return simulator->host.includes(done); });
}

std::string settle_for(const Lane& lane) {
  return complete([&](Point done) { return lane.follows(done, simulator->host); });
}

std::string check_read(const at::Tensor& host, std::string_view reader, bool once) {
  if (race_mode == AB_NPU_CHECK_OFF || !owns(host)) return {};
  const Site site = current_site();
  const auto held = lock();
  const Buffer& buffer = *registry.find(host.storage().data());
  for (const Pending copy : buffer.overlapping(Region::of(*host.unsafeGetTensorImpl(), 0), /*downloads=*/true)) {
    if (std::exchange(copy->described, true) && once) continue;
    return c10::str("NPU race: the host read a copy before it completed. It reads pinned memory that a non-blocking ",
                    "aten::copy_ on ", stream_name(copy->done.stream),
                    " may still be writing. Call synchronize on that stream, or on ",
                    "an event recorded after the copy, before reading the result.", stream_origin(copy->done.stream),
                    "\n  later: ", reader, site.clause(), " reads a tensor of shape ", host.sizes(),
                    "\n  earlier: aten::copy_", copy->site.clause());
  }
  return {};
}

void report_later(std::string race) {
  const auto held = lock();
  if (registry.unreported_race.empty()) registry.unreported_race = std::move(race);
}

void watch_downloads(void (*watcher)(bool any)) { registry.watcher = watcher; }

}  // namespace ab::device::pinned
