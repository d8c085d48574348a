// A process group: the order of its operations, and the check that all ranks ask for the same one.
#pragma once

#include <c10/core/InferenceMode.h>

#include <functional>
#include <future>

#include "atenbind_core.h"
#include "core/distributed/transport.h"
#include "core/stubs/objects.h"

namespace ab::distributed {

// What an operation may do with the other ranks. Each call returns when its transfer is over.
class Channel {
 public:
  Channel(std::shared_ptr<c10d::Backend> backend, c10::Device device, std::chrono::milliseconds timeout)
      : backend_(std::move(backend)), device_(device), timeout_(timeout) {}

  c10d::Backend* operator->() const { return backend_.get(); }
  void finish(const c10::intrusive_ptr<c10d::Work>& work) const;
  // Every rank's tensor, one after another, on the CPU.
  at::Tensor exchange(const at::Tensor& own) const;
  // Fails on every rank unless all give the same text. Gloo ends the process over unequal sizes, and sees no dtypes.
  void agree(const std::string& operation) const;

 private:
  std::shared_ptr<c10d::Backend> backend_;
  const c10::Device device_;
  const std::chrono::milliseconds timeout_;
};

// An operation that has been started. It moves private copies, so that the user's tensors are never in use by another
// thread, and one that fails changes none of them.
class Work {
 public:
  // The second of each pair is copied into the first.
  using Results = std::vector<std::pair<at::Tensor, at::Tensor>>;

  Work(std::shared_future<void> transfer, Results results)
      : transfer(std::move(transfer)), results_(std::move(results)) {}

  void wait();
  bool is_settled() const { return is_settled_; }

  const std::shared_future<void> transfer;

 private:
  std::mutex mutex_;
  Results results_;
  // Whether the results have been delivered, or the error reported.
  std::atomic<bool> is_settled_ = false;
};

// Operations of one lane run in order, and lanes run side by side.
struct Lane {
  enum { kCollectives, kSend, kReceive } kind = kCollectives;
  int peer = 0, tag = 0;
  auto operator<=>(const Lane&) const = default;
};

class Group {
 public:
  Group(std::string_view backend, const Launch& launch);

  // Runs `transfer` after the lane's earlier ones: on a thread of its own, or else here, and then waits for the result.
  std::shared_ptr<Work> start(std::function<void(const Channel&)> transfer, Work::Results results, bool is_async,
                              Lane lane = {});
  // Of the operations that nobody has waited for: those that are over and have no handle left, all that are over, or
  // all.
  enum class Which { kAbandoned, kOver, kAll };
  // Waits for them, and reports the first error.
  void settle(Which which);
  void close();

  const std::string backend;
  const Launch launch;
  // Where the transport needs its tensors.
  const c10::Device device;

 private:
  std::mutex mutex_;
  // Null once the group is closed.
  std::shared_ptr<c10d::Backend> transport_;
  std::map<Lane, std::shared_future<void>> last_;
  std::vector<std::shared_ptr<Work>> unsettled_;
};

// While one lives, the tensors that this thread makes can be written by the transport's threads.
class Staging {
  const c10::InferenceMode ordinary_tensors_{false};
  const at::NoGradGuard no_history_;
};

// "float32 [2, 3]"
std::string describe(const at::Tensor& tensor);

std::shared_ptr<Work> broadcast(Group& group, const at::Tensor& tensor, int64_t source, bool is_async);

}  // namespace ab::distributed

namespace ab {

AB_HANDLE(process_group, std::shared_ptr<distributed::Group>);
AB_HANDLE(work, std::shared_ptr<distributed::Work>);

}  // namespace ab
