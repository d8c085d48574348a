// The order and the shares are those of torch's DataLoader over a DistributedSampler.
#include "atenbind_core.h"
#include "core/stubs/objects.h"

namespace ab {

struct Batches {
  int64_t count() const { return rows.numel() / size + (!drop_last && rows.numel() % size); }

  std::vector<at::Tensor> tensors;
  // This rank's rows, in their order.
  at::Tensor rows;
  int64_t size;
  bool drop_last;
};

AB_HANDLE(batches, Batches);

}  // namespace ab

using namespace ab;

namespace {

int64_t shared_length(at::TensorList tensors) {
  if (tensors.empty()) fail(AB_ERROR_VALUE, "argument 'tensors' is empty");
  for (size_t i = 0; i < tensors.size(); ++i) {
    if (tensors[i].dim() == 0) fail(AB_ERROR_VALUE, "element ", i, " of argument 'tensors' has no dimensions");
    if (tensors[i].size(0) != tensors[0].size(0)) {
      fail(AB_ERROR_VALUE, "element ", i, " of argument 'tensors' has ", tensors[i].size(0),
           " rows, but the first has ", tensors[0].size(0));
    }
  }
  return tensors[0].size(0);
}

}  // namespace

ab_error* ab_batches_new(ab_batches* result, const ab_tensor* tensors, int tensors_len, int64_t batch_size, int shuffle,
                         int drop_last, ab_generator generator, int64_t rank, int64_t world_size) {
  return guarded(__func__, [&] {
    const at::TensorList given = in::tensors(tensors, tensors_len, "tensors");
    const int64_t length = shared_length(given);
    const std::optional<at::Generator> source = in::optional_generator(generator, "generator");
    if (batch_size < 1) fail(AB_ERROR_VALUE, "argument 'batch_size' is ", batch_size, ", but must be 1 or more");
    if (world_size < 1 || world_size > INT32_MAX)
      fail(AB_ERROR_VALUE, "argument 'world_size' is ", world_size, ", but must be from 1 to ", INT32_MAX);
    if (rank < 0 || rank >= world_size)
      fail(AB_ERROR_VALUE, "argument 'rank' is ", rank, ", but 'world_size' is ", world_size);
    if (source && !shuffle) fail(AB_ERROR_VALUE, "argument 'generator' is of no use without 'shuffle'");
    if (shuffle && !source && world_size > 1) {
      fail(AB_ERROR_VALUE,
           "shuffling for several ranks needs a 'generator' with the same seed on each, or their shares would overlap");
    }
    // Every rank has as many rows as the others, or it would miss a collective. The first rows come again to fill up.
    const int64_t share = length / world_size + (!drop_last && length % world_size);
    at::Tensor rows = (at::arange(share, at::kLong) * world_size + rank).remainder(std::max<int64_t>(length, 1));
    if (shuffle) {
      const auto options = at::device(source ? source->device() : at::kCPU).dtype(at::kLong);
      rows = at::randperm(length, source, options).cpu().index_select(0, rows);
    }
    give_new(result, Batches{given.vec(), rows, batch_size, drop_last != 0});
  });
}

ab_error* ab_batches_count(int64_t* result, ab_batches self) {
  return guarded(__func__, [&] { out::put(result, in::object(self, "self").count()); });
}

ab_error* ab_batches_get(ab_tensor** result, int* result_len, ab_batches self, int64_t index) {
  return guarded(__func__, [&] {
    const Batches& batches = in::object(self, "self");
    if (index < 0 || index >= batches.count())
      fail(AB_ERROR_INDEX, "argument 'index' is ", index, ", but there are ", batches.count(), " batches");
    const int64_t first = index * batches.size;
    const at::Tensor rows = batches.rows.narrow(0, first, std::min(batches.size, batches.rows.numel() - first));
    std::vector<at::Tensor> batch;
    for (const at::Tensor& tensor : batches.tensors) batch.push_back(tensor.index_select(0, rows.to(tensor.device())));
    give(std::move(batch), out::Tensors(result, result_len));
  });
}

void ab_batches_free(ab_batches self) { retire(self); }
