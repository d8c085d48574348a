// Averages gradients over the ranks, in buckets, while a backward pass runs.
//
// c10d's own Reducer must be told of each forward pass, and takes a whole ProcessGroup. This needs only the parameters.
#include <ATen/ScalarOps.h>
#include <torch/csrc/autograd/engine.h>
#include <torch/csrc/autograd/variable.h>

#include "core/distributed/group.h"
#include "core/training/gradient_access.h"

namespace ab::distributed {

class DataParallel : public std::enable_shared_from_this<DataParallel> {
 public:
  DataParallel(std::shared_ptr<Group> group, double bucket_bytes)
      : group_(std::move(group)), bucket_bytes_(bucket_bytes) {}

  void attach(at::TensorList tensors) {
    std::vector<at::Tensor> distinct;
    std::set<const void*> seen;
    for (const at::Tensor& tensor : tensors) {
      if (!seen.insert(tensor.unsafeGetTensorImpl()).second) continue;
      if (!tensor.is_leaf()) fail(AB_ERROR_VALUE, "argument 'parameters' holds a tensor that is not a leaf");
      if (tensor.requires_grad() && is_taken(torch::autograd::impl::post_acc_grad_hooks(tensor).get())) {
        fail(AB_ERROR_VALUE,
             "argument 'parameters' holds a tensor of another DataParallel, or with a post-accumulate hook");
      }
      distinct.push_back(tensor);
    }
    const std::string count = c10::str("DataParallel over ", distinct.size(), " tensors");
    group_->start([&](const Channel& channel) { channel.agree(count); }, {}, false);
    for (const at::Tensor& tensor : distinct) broadcast(*group_, tensor, 0, false);
    for (const at::Tensor& tensor : distinct) {
      if (tensor.is_inference() || !(tensor.is_floating_point() || tensor.is_complex())) continue;
      // A frozen parameter gets the hook too, since it may be thawed.
      training::allocate_autograd_data(tensor);
      torch::autograd::impl::set_post_acc_grad_hooks(tensor, std::make_unique<Hook>(shared_from_this(), slots_.size()));
      slots_.push_back({decltype(Slot::parameter)(tensor.getIntrusivePtr())});
    }
  }

  std::atomic<bool> averages = true;

  void remove() {
    const std::lock_guard lock(mutex_);
    is_removed_ = true;
    buckets_.clear();
    group_.reset();
  }

 private:
  // The hooks own this object, so a collector that frees its handle does not end the averaging.
  struct Hook : torch::autograd::PostAccumulateGradHook {
    Hook(std::shared_ptr<DataParallel> owner, size_t slot) : owner(std::move(owner)), slot(slot) {}
    void operator()(const at::Tensor&) override { owner->on_gradient(slot); }
    const std::shared_ptr<DataParallel> owner;
    const size_t slot;
  };

  // What decides a parameter's place in a bucket.
  struct Form {
    c10::ScalarType dtype = c10::ScalarType::Undefined;
    int64_t count = 0;
    bool is_trained = false;
    bool operator==(const Form&) const = default;
  };

  struct Slot {
    c10::weak_intrusive_ptr<c10::TensorImpl, c10::UndefinedTensorImpl> parameter;
    Form form;
    size_t bucket = 0, position = 0;
    at::Tensor values;
    bool is_ready = false;
    at::Tensor lock() const { return at::Tensor(parameter.lock()); }
  };

  struct Bucket {
    std::vector<size_t> slots;
    // The gradients, and then for each whether any rank has one.
    at::Tensor flat, flags;
    size_t waiting = 0;
    std::shared_ptr<Work> work;
  };

  static bool is_taken(const torch::autograd::PostAccumulateGradHook* hook) {
    const auto* ours = dynamic_cast<const Hook*>(hook);
    return hook && !(ours && ours->owner->is_removed_);
  }

  void on_gradient(size_t index) {
    const std::lock_guard lock(mutex_);
    if (is_removed_ || !averages) return;
    const Staging staging;
    if (pass_.expired()) {
      begin();
      // The engine drops this function if the backward pass fails, which is how the next one knows.
      const auto pass = std::make_shared<int>();
      torch::autograd::Engine::get_default_engine().queue_callback(
          [self = shared_from_this(), pass] { self->finish(); });
      pass_ = pass;
    }
    // A backward pass inside this one can reach a parameter again, after its bucket has left.
    if (slots_[index].is_ready) must_repeat_ = true;
    take(slots_[index]);
  }

  void begin() {
    for (Bucket& bucket : buckets_) {
      // What a failed pass left running is of no use, but is still using the bucket.
      if (bucket.work) std::exchange(bucket.work, nullptr)->transfer.wait();
    }
    bool has_changed = false;
    for (Slot& slot : slots_) {
      slot.is_ready = false;
      if (const at::Tensor parameter = slot.lock(); parameter.defined()) {
        const Form form{parameter.scalar_type(), parameter.numel(), parameter.requires_grad()};
        has_changed |= std::exchange(slot.form, form) != form;
      }
    }
    if (has_changed) arrange();
    for (Bucket& bucket : buckets_) bucket.waiting = bucket.slots.size();
    next_bucket_ = 0;
    must_repeat_ = false;
  }

  // The last parameters get their gradients first. Their bucket is small, so that the transfers begin early.
  void arrange() {
    buckets_.clear();
    std::map<c10::ScalarType, std::pair<size_t, double>> open;
    for (size_t index = slots_.size(); index-- > 0;) {
      Slot& slot = slots_[index];
      slot.values.reset();
      if (!slot.form.is_trained) continue;
      auto& [bucket, room] = open[slot.form.dtype];
      if (room <= 0) {
        room = buckets_.empty() ? std::min(bucket_bytes_, 1024.0 * 1024) : bucket_bytes_;
        bucket = buckets_.size();
        buckets_.emplace_back();
      }
      room -= slot.form.count * c10::elementSize(slot.form.dtype);
      slot.bucket = bucket;
      slot.position = buckets_[bucket].slots.size();
      buckets_[bucket].slots.push_back(index);
    }
    for (Bucket& bucket : buckets_) {
      std::vector<int64_t> counts;
      for (const size_t index : bucket.slots) counts.push_back(slots_[index].form.count);
      counts.push_back(bucket.slots.size());
      const auto options = at::dtype(slots_[bucket.slots[0]].form.dtype).device(group_->device);
      bucket.flat = at::empty({c10::sum_integers(counts)}, options);
      const auto parts = bucket.flat.split_with_sizes(counts);
      for (const size_t index : bucket.slots) slots_[index].values = parts[slots_[index].position];
      bucket.flags = parts.back();
    }
  }

  // Puts the parameter's gradient so far in its bucket, and starts the buckets that are then full and next in order.
  void take(Slot& slot) {
    if (slot.is_ready || !slot.form.is_trained) return;
    const at::Tensor parameter = slot.lock();
    const at::Tensor gradient = parameter.defined() ? training::gradient_of(parameter) : at::Tensor();
    Bucket& bucket = buckets_[slot.bucket];
    if (!gradient.defined()) {
      slot.values.zero_();
    } else if (gradient.layout() != at::kStrided || gradient.requires_grad()) {
      fail(AB_ERROR_NOT_IMPLEMENTED, "DataParallel cannot average a sparse gradient, or one made with create_graph");
    } else {
      // Dividing first keeps 16-bit sums from overflowing.
      at::Tensor shaped = slot.values.view(gradient.sizes());
      at::mul_out(shaped, gradient.to(group_->device), at::native::wrapped_scalar_tensor(1.0 / group_->launch.size));
    }
    bucket.flags[slot.position].fill_(gradient.defined());
    slot.is_ready = true;
    --bucket.waiting;
    while (next_bucket_ < buckets_.size() && buckets_[next_bucket_].waiting == 0) send(next_bucket_++);
  }

  void send(size_t index) {
    Bucket& bucket = buckets_[index];
    const std::string text = c10::str("the average of bucket ", index, " of gradients, ", describe(bucket.flat));
    const auto transfer = [text, flat = bucket.flat](const Channel& channel) {
      channel.agree(text);
      std::vector operand{flat.is_complex() ? at::view_as_real(flat) : flat};
      channel.finish(channel->allreduce(operand));
    };
    // Nothing is left to do beside the last one.
    bucket.work = group_->start(transfer, {}, /*is_async=*/index + 1 < buckets_.size());
  }

  void finish() {
    const std::lock_guard lock(mutex_);
    pass_.reset();
    if (is_removed_) return;
    const Staging staging;
    if (must_repeat_) begin();
    for (Slot& slot : slots_) take(slot);
    for (Bucket& bucket : buckets_) std::exchange(bucket.work, nullptr)->wait();
    for (const Slot& slot : slots_) {
      const at::Tensor parameter = slot.lock();
      if (!parameter.defined() || !slot.form.is_trained) continue;
      const at::Tensor average = slot.values.view(parameter.sizes());
      if (const at::Tensor gradient = training::gradient_of(parameter); gradient.defined()) {
        gradient.copy_(average);
      } else if (buckets_[slot.bucket].flags[slot.position].is_nonzero()) {
        training::set_gradient(parameter, at::empty_like(parameter).copy_(average));
      }
    }
  }

  std::mutex mutex_;
  std::shared_ptr<Group> group_;
  const double bucket_bytes_;
  std::atomic<bool> is_removed_ = false;
  std::vector<Slot> slots_;
  std::vector<Bucket> buckets_;
  // Alive while the backward pass that is being averaged runs.
  std::weak_ptr<int> pass_;
  size_t next_bucket_ = 0;
  bool must_repeat_ = false;
};

}  // namespace ab::distributed

namespace ab {
AB_HANDLE(data_parallel, std::shared_ptr<distributed::DataParallel>);
}  // namespace ab

using namespace ab;

ab_error* ab_data_parallel_new(ab_data_parallel* result, ab_process_group group, const ab_tensor* parameters,
                               int parameters_len, double bucket_cap_mb) {
  return guarded(__func__, [&] {
    if (parameters_len == 0) fail(AB_ERROR_VALUE, "argument 'parameters' is empty");
    if (!(bucket_cap_mb > 0))
      fail(AB_ERROR_VALUE, "argument 'bucket_cap_mb' is ", bucket_cap_mb, ", but must be above 0");
    auto parallel =
        std::make_shared<distributed::DataParallel>(in::object(group, "group"), bucket_cap_mb * 1024 * 1024);
    parallel->attach(in::tensors(parameters, parameters_len, "parameters"));
    give_new(result, std::move(parallel));
  });
}

ab_error* ab_data_parallel_sync_enabled(int* result, ab_data_parallel self) {
  return guarded(__func__, [&] { out::put(result, in::object(self, "self")->averages.load()); });
}

ab_error* ab_data_parallel_set_sync_enabled(ab_data_parallel self, int enabled) {
  return guarded(__func__, [&] { in::object(self, "self")->averages = enabled; });
}

ab_error* ab_data_parallel_remove(ab_data_parallel self) {
  return guarded(__func__, [&] { in::object(self, "self")->remove(); });
}

void ab_data_parallel_free(ab_data_parallel self) { retire(self); }
