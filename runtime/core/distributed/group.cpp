#include "core/distributed/group.h"

#include <c10/core/StreamGuard.h>

#include <thread>

#include "core/files/files.h"
#include "core/tensors/elements.h"
#include "core/tensors/printing.h"

namespace ab::distributed {

static bool is_ready(const std::shared_future<void>& future) {
  return future.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
}

void Channel::finish(const c10::intrusive_ptr<c10d::Work>& work) const {
  try {
    if (work) work->wait(timeout_);
  } catch (...) {
    rethrow_with(c10::str("another rank has ended, or did not take part within ", timeout_.count() / 1e3, " s: "));
  }
}

at::Tensor Channel::exchange(const at::Tensor& own) const {
  at::Tensor input = own.to(device_), all = at::empty({backend_->getSize() * own.numel()}, input.options());
  finish(backend_->_allgather_base(all, input));
  return all.cpu().view({backend_->getSize(), -1});
}

void Channel::agree(const std::string& operation) const {
  // The hash tells apart texts that are cut short.
  struct Record {
    size_t hash;
    char text[120];
  } own{std::hash<std::string>()(operation), {}};
  operation.copy(own.text, sizeof own.text - 1);
  const at::Tensor bytes = exchange(at::from_blob(&own, {sizeof own}, at::kByte));
  const auto* all = static_cast<const Record*>(bytes.const_data_ptr());
  for (int rank = 1; rank < backend_->getSize(); ++rank) {
    if (all[rank].hash != all[0].hash) {
      fail(AB_ERROR_VALUE, "the ranks disagree: rank 0 asks for ", all[0].text, ", and rank ", rank, " for ",
           all[rank].text);
    }
  }
}

void Work::wait() {
  transfer.wait();
  const std::lock_guard lock(mutex_);
  is_settled_ = true;
  const Results results = std::exchange(results_, {});
  transfer.get();
  for (const auto& [destination, received] : results) {
    const c10::InferenceMode as_it_was_made(destination.is_inference());
    const at::NoGradGuard no_history;
    destination.copy_(received);
  }
}

Group::Group(std::string_view backend, const Launch& launch)
    : backend(backend),
      launch(launch),
      device(backend == "nccl" ? c10::Device(c10::kCUDA, launch.local_rank) : c10::Device(c10::kCPU)),
      transport_(open_transport(backend, launch)) {
  // Rank 0 may host the store, and must not end while another rank is still reading it.
  start([](const Channel& channel) { channel.agree("a new group"); }, {}, false);
}

std::shared_ptr<Work> Group::start(std::function<void(const Channel&)> transfer, Work::Results results, bool is_async,
                                   Lane lane) {
  if (is_recording()) fail(AB_ERROR_NOT_IMPLEMENTED, "a recording cannot hold an exchange with other ranks");
  settle(Which::kAbandoned);
  const c10::Stream stream = c10::impl::VirtualGuardImpl(device.type()).getStream(device);
  std::unique_lock lock(mutex_);
  if (!transport_) fail(AB_ERROR_RUNTIME, "the process group was destroyed");
  std::erase_if(last_, [](const auto& entry) { return is_ready(entry.second); });
  std::packaged_task<void()> task([channel = Channel(transport_, device, launch.timeout), stream,
                                   earlier = last_.contains(lane) ? last_[lane] : std::shared_future<void>(),
                                   transfer = std::move(transfer)]() mutable {
    // The future keeps this function, which must not keep the tensors, the transport or the chain of earlier futures.
    const auto body = std::exchange(transfer, {});
    const Channel used = std::move(channel);
    if (earlier.valid()) std::exchange(earlier, {}).wait();
    const c10::StreamGuard after_the_copies(stream);
    const Staging staging;
    body(used);
  });
  const auto work = std::make_shared<Work>(task.get_future(), std::move(results));
  if (is_async) {
    // Detached, so that a rank which fails with an operation under way can still end.
    std::thread(std::move(task)).detach();
    unsettled_.push_back(work);
  }
  last_[lane] = work->transfer;
  lock.unlock();
  if (!is_async) {
    task();
    work->wait();
  }
  return work;
}

void Group::settle(Which which) {
  std::vector<std::shared_ptr<Work>> chosen;
  {
    const std::lock_guard lock(mutex_);
    std::erase_if(unsettled_, [&](const auto& work) {
      const bool is_due = is_ready(work->transfer) && (which == Which::kOver || work.use_count() == 1);
      if (!is_due && which != Which::kAll) return false;
      chosen.push_back(work);
      return true;
    });
  }
  std::exception_ptr first;
  for (const auto& work : chosen) {
    try {
      if (!work->is_settled()) work->wait();
    } catch (...) {
      if (!first) first = std::current_exception();
    }
  }
  if (first) std::rethrow_exception(first);
}

void Group::close() {
  const auto transport = (std::lock_guard(mutex_), std::exchange(transport_, nullptr));
  settle(Which::kAll);
}

std::string describe(const at::Tensor& tensor) {
  return c10::str(dtype_name(tensor.scalar_type()), " ", tensor.sizes());
}

}  // namespace ab::distributed

using namespace ab;
using namespace ab::distributed;

ab_error* ab_process_group_new(ab_process_group* result, const char* backend, double timeout, int64_t rank,
                               int rank_is_null, int64_t world_size, int world_size_is_null, const char* address,
                               int64_t port, int port_is_null) {
  return guarded(__func__, [&] {
    const Launch launch(in::optional(rank, rank_is_null), in::optional(world_size, world_size_is_null),
                        in::optional_string(address, "address"), in::optional(port, port_is_null), timeout);
    give_new(result, std::make_shared<Group>(in::string(backend, "backend"), launch));
  });
}

ab_error* ab_process_group_rank(int64_t* result, ab_process_group self) {
  return guarded(__func__, [&] { out::put(result, in::object(self, "self")->launch.rank); });
}

ab_error* ab_process_group_local_rank(int64_t* result, ab_process_group self) {
  return guarded(__func__, [&] { out::put(result, in::object(self, "self")->launch.local_rank); });
}

ab_error* ab_process_group_world_size(int64_t* result, ab_process_group self) {
  return guarded(__func__, [&] { out::put(result, in::object(self, "self")->launch.size); });
}

ab_error* ab_process_group_backend(char** result, ab_process_group self) {
  return guarded(__func__, [&] { give(in::object(self, "self")->backend, out::String(result)); });
}

ab_error* ab_process_group_destroy(ab_process_group self) {
  return guarded(__func__, [&] { in::object(self, "self")->close(); });
}

void ab_process_group_free(ab_process_group self) { retire(self); }

ab_error* ab_work_wait(ab_work self) {
  return guarded(__func__, [&] { in::object(self, "self")->wait(); });
}

ab_error* ab_work_is_completed(int* result, ab_work self) {
  return guarded(__func__, [&] {
    Work& work = *in::object(self, "self");
    const bool is_over = is_ready(work.transfer);
    if (is_over) work.wait();
    out::put(result, is_over);
  });
}

void ab_work_free(ab_work self) { retire(self); }
