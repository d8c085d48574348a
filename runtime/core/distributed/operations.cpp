// The collectives, and sending and receiving. Each checks its arguments, copies them for the transport, and says where
// the results go.
#include <ATen/MemoryOverlap.h>

#include "core/distributed/group.h"
#include "core/tensors/elements.h"
#include "core/tensors/printing.h"

namespace ab::distributed {
namespace {

using Tensors = std::vector<at::Tensor>;
using Started = std::shared_ptr<Work>;

const at::Tensor& readable(const at::Tensor& tensor, const char* name) {
  const std::string what = c10::str("argument '", name, "'");
  check_dense(tensor, what);
  check_memory(tensor, what);
  return tensor;
}

const at::Tensor& writable(const at::Tensor& tensor, const char* name) {
  at::assert_no_internal_overlap(readable(tensor, name));
  return tensor;
}

int rank_in(const Group& group, int64_t rank, const char* name) {
  if (rank < 0 || rank >= group.launch.size) {
    fail(AB_ERROR_VALUE, "argument '", name, "' is ", rank, ", but the ranks are 0 to ", group.launch.size - 1);
  }
  return rank;
}

// A list with a tensor like `model` for each rank. One that only the root gives must be empty on the others.
void check_each(const Group& group, at::TensorList list, const char* name, const at::Tensor& model,
                bool is_wanted = true, bool sizes_may_differ = false) {
  if (const size_t wanted = is_wanted ? group.launch.size : 0; list.size() != wanted) {
    fail(AB_ERROR_VALUE, "argument '", name, "' has ", list.size(), " tensors, but needs ", wanted, " on this rank");
  }
  for (const at::Tensor& tensor : list) {
    readable(tensor, name);
    if (tensor.dtype() != model.dtype() || (!sizes_may_differ && tensor.sizes() != model.sizes())) {
      fail(AB_ERROR_VALUE, "argument '", name, "' holds ", describe(tensor), ", which does not match ",
           describe(model));
    }
  }
}

// The elements of some tensors of one dtype, one after another, where the transport needs them.
struct Buffer {
  Buffer(const Group& group, at::TensorList tensors, c10::ScalarType dtype) : tensors(tensors.vec()) {
    const Staging staging;
    for (const at::Tensor& tensor : tensors) counts.push_back(tensor.numel());
    flat = at::empty({c10::sum_integers(counts)}, at::dtype(dtype).device(group.device));
    if (!counts.empty()) parts = flat.split_with_sizes(counts);
    for (size_t i = 0; i < parts.size(); ++i) parts[i] = parts[i].view(tensors[i].sizes());
  }
  Buffer(const Group& group, const at::Tensor& tensor) : Buffer(group, tensor, tensor.scalar_type()) {}

  const Buffer& filled() const {
    const Staging staging;
    for (size_t i = 0; i < parts.size(); ++i) parts[i].copy_(tensors[i]);
    return *this;
  }

  Work::Results results(const char* name) const {
    Work::Results pairs;
    for (size_t i = 0; i < parts.size(); ++i) pairs.emplace_back(writable(tensors[i], name), parts[i]);
    return pairs;
  }

  // What is only moved goes as bytes, since the transports know few dtypes.
  at::Tensor bytes() const { return flat.view(at::kByte); }
  std::vector<Tensors> bytes_by_rank() const {
    return parts.empty() ? std::vector<Tensors>() : std::vector<Tensors>(1, bytes().tensor_split(parts.size()));
  }

  Tensors tensors, parts;
  std::vector<int64_t> counts;
  at::Tensor flat;
};

// A reduction in terms that both transports have.
struct Reduction {
  Reduction(ab_reduce_op given, c10::ScalarType dtype, int ranks) : op(given), ranks(ranks) {
    using Op = c10d::ReduceOp;
    static constexpr std::pair<const char*, Op::RedOpType> kKnown[] = {
        {"sum", Op::SUM}, {"avg", Op::SUM},   {"product", Op::PRODUCT}, {"min", Op::MIN},
        {"max", Op::MAX}, {"band", Op::BAND}, {"bor", Op::BOR},         {"bxor", Op::BXOR}};
    if (op < 0 || op >= std::ssize(kKnown)) fail(AB_ERROR_VALUE, "argument 'op' is ", op, ", which is no ab_reduce_op");
    std::tie(name, native) = kKnown[op];
    const bool is_whole = c10::isIntegralType(dtype, /*includeBool=*/true);
    constexpr c10::ScalarType kDtypes[] = {at::kBool,   at::kByte,         at::kChar,         at::kInt,
                                           at::kLong,   at::kHalf,         at::kBFloat16,     at::kFloat,
                                           at::kDouble, at::kComplexFloat, at::kComplexDouble};
    if (!std::ranges::count(kDtypes, dtype) || (op == AB_REDUCE_AVG && is_whole) ||
        (op >= AB_REDUCE_BAND && !is_whole) || (c10::isComplexType(dtype) && native != Op::SUM)) {
      fail(AB_ERROR_TYPE, "the reduction ", name, " does not take ", dtype_name(dtype));
    }
    if (dtype == at::kBool && native == Op::SUM) native = Op::MAX;
  }

  // An average divides first, so that 16-bit sums do not overflow.
  at::Tensor operand(const at::Tensor& flat) const { return numbers(op == AB_REDUCE_AVG ? flat.div_(ranks) : flat); }

  static at::Tensor numbers(const at::Tensor& flat) {
    return flat.is_complex()           ? at::view_as_real(flat).flatten()
           : flat.dtype() == at::kBool ? flat.view(at::kByte)
                                       : flat;
  }

  ab_reduce_op op;
  int ranks;
  const char* name;
  c10d::ReduceOp::RedOpType native;
};

Started collective(Group& group, std::string text, Work::Results results, bool is_async,
                   std::function<c10::intrusive_ptr<c10d::Work>(const Channel&)> begin) {
  const auto transfer = [text = std::move(text), begin = std::move(begin)](const Channel& channel) {
    channel.agree(text);
    channel.finish(begin(channel));
  };
  return group.start(transfer, std::move(results), is_async);
}

Started reduce(Group& group, const at::Tensor& tensor, std::optional<int> root, ab_reduce_op op, bool is_async) {
  const Reduction reduction(op, tensor.scalar_type(), group.launch.size);
  const Buffer buffer = Buffer(group, readable(tensor, "tensor")).filled();
  const std::string text = c10::str("the ", reduction.name, " of ", describe(tensor));
  const bool receives = root.value_or(group.launch.rank) == group.launch.rank;
  return collective(group, root ? c10::str(text, " on rank ", *root) : text,
                    receives ? buffer.results("tensor") : Work::Results(), is_async,
                    [=, flat = buffer.flat](const Channel& channel) {
                      Tensors operand{reduction.operand(flat)};
                      return root ? channel->reduce(operand, {.reduceOp = reduction.native, .rootRank = *root})
                                  : channel->allreduce(operand, {.reduceOp = reduction.native});
                    });
}

Started all_gather(Group& group, at::TensorList outputs, const at::Tensor& input, bool is_async) {
  check_each(group, outputs, "outputs", readable(input, "input"));
  const Buffer all(group, outputs, input.scalar_type());
  return collective(group, "all_gather of " + describe(input), all.results("outputs"), is_async,
                    [all = all.bytes(), own = Buffer(group, input).filled().bytes()](const Channel& channel) mutable {
                      return channel->_allgather_base(all, own);
                    });
}

Started gather(Group& group, at::TensorList outputs, const at::Tensor& input, int root, bool is_async) {
  check_each(group, outputs, "outputs", readable(input, "input"), root == group.launch.rank);
  const Buffer all(group, outputs, input.scalar_type());
  return collective(group, c10::str("gather of ", describe(input), " on rank ", root), all.results("outputs"), is_async,
                    [root, all = all.bytes_by_rank(), own = Tensors{Buffer(group, input).filled().bytes()}](
                        const Channel& channel) mutable { return channel->gather(all, own, {.rootRank = root}); });
}

Started scatter(Group& group, const at::Tensor& output, at::TensorList inputs, int root, bool is_async) {
  check_each(group, inputs, "inputs", readable(output, "output"), root == group.launch.rank);
  const Buffer own(group, output);
  return collective(
      group, c10::str("scatter of ", describe(output), " from rank ", root), own.results("output"), is_async,
      [root, own = Tensors{own.bytes()}, all = Buffer(group, inputs, output.scalar_type()).filled().bytes_by_rank()](
          const Channel& channel) mutable { return channel->scatter(own, all, {.rootRank = root}); });
}

Started reduce_scatter(Group& group, const at::Tensor& output, at::TensorList inputs, ab_reduce_op op, bool is_async) {
  check_each(group, inputs, "inputs", readable(output, "output"));
  const Reduction reduction(op, output.scalar_type(), group.launch.size);
  const Buffer own(group, output);
  return collective(group, c10::str("reduce_scatter of the ", reduction.name, " of ", describe(output)),
                    own.results("output"), is_async,
                    [reduction, own = own.flat,
                     all = Buffer(group, inputs, output.scalar_type()).filled().flat](const Channel& channel) {
                      at::Tensor result = Reduction::numbers(own), operand = reduction.operand(all);
                      return channel->_reduce_scatter_base(result, operand, {.reduceOp = reduction.native});
                    });
}

// Fails on every rank unless each has room for just what the others send it.
void agree_on_counts(const Channel& channel, const std::vector<int64_t>& sent, const std::vector<int64_t>& expected) {
  const at::Tensor table = channel.exchange(at::cat({at::tensor(sent), at::tensor(expected)}));
  const auto counts = table.accessor<int64_t, 2>();
  const int64_t ranks = sent.size();
  for (int64_t from = 0; from < ranks; ++from) {
    for (int64_t to = 0; to < ranks; ++to) {
      if (counts[from][to] == counts[to][ranks + from]) continue;
      fail(AB_ERROR_VALUE, "the ranks disagree: rank ", from, " sends ", counts[from][to], " elements to rank ", to,
           ", which expects ", counts[to][ranks + from]);
    }
  }
}

Started all_to_all(Group& group, at::TensorList outputs, at::TensorList inputs, bool is_async) {
  const at::Tensor model = inputs.empty() ? at::Tensor() : inputs[0];
  check_each(group, inputs, "inputs", model, true, /*sizes_may_differ=*/true);
  check_each(group, outputs, "outputs", model, true, /*sizes_may_differ=*/true);
  const Buffer sent = Buffer(group, inputs, model.scalar_type()).filled(),
               received(group, outputs, model.scalar_type());
  const auto rows = [&](const Buffer& buffer) {
    return buffer.bytes().view({buffer.flat.numel(), model.element_size()});
  };
  return collective(group, "all_to_all of " + dtype_name(model.scalar_type()), received.results("outputs"), is_async,
                    [input = rows(sent), output = rows(received), input_counts = sent.counts,
                     output_counts = received.counts](const Channel& channel) mutable {
                      agree_on_counts(channel, input_counts, output_counts);
                      return channel->alltoall_base(output, input, output_counts, input_counts);
                    });
}

// It goes before each message, since Gloo ends the process over one that is too large for its receiver.
struct Envelope {
  explicit Envelope(const at::Tensor& tensor)
      : dtype(static_cast<int64_t>(tensor.scalar_type())), count(tensor.numel()) {}
  at::Tensor bytes() { return at::from_blob(this, {sizeof *this}, at::kByte); }
  int64_t dtype, count;
};

Lane lane_to(const Group& group, decltype(Lane::kind) kind, int64_t peer, const char* name, int64_t tag) {
  if (rank_in(group, peer, name) == group.launch.rank) fail(AB_ERROR_VALUE, "argument '", name, "' is this rank");
  if (const int64_t most = group.backend == "nccl" ? 0 : INT32_MAX; tag < 0 || tag > most) {
    fail(AB_ERROR_VALUE, "argument 'tag' is ", tag, ", but must be from 0 to ", most, " with ", group.backend);
  }
  return {kind, static_cast<int>(peer), static_cast<int>(tag)};
}

Started send(Group& group, const at::Tensor& tensor, Lane lane, bool is_async) {
  const auto transfer = [lane, envelope = Envelope(readable(tensor, "tensor")),
                         bytes = Buffer(group, tensor).filled().bytes()](const Channel& channel) mutable {
    for (Tensors message : {Tensors{envelope.bytes().to(bytes.device())}, Tensors{bytes}}) {
      channel.finish(channel->send(message, lane.peer, lane.tag));
    }
  };
  return group.start(transfer, {}, is_async, lane);
}

Started receive(Group& group, const at::Tensor& tensor, Lane lane, bool is_async) {
  const Buffer buffer(group, readable(tensor, "tensor"));
  const auto transfer = [lane, expected = Envelope(tensor), bytes = buffer.bytes()](const Channel& channel) {
    const auto fill = [&](const at::Tensor& destination) {
      Tensors message{destination};
      channel.finish(channel->recv(message, lane.peer, lane.tag));
      return destination;
    };
    Envelope sent = expected;
    sent.bytes().copy_(fill(at::empty({sizeof sent}, bytes.options())));
    if (sent.dtype == expected.dtype && sent.count == expected.count) return void(fill(bytes));
    // Taking the message lets the sender go on.
    const auto dtype = static_cast<c10::ScalarType>(sent.dtype);
    fill(at::empty({sent.count}, bytes.options().dtype(dtype)).view(at::kByte));
    fail(AB_ERROR_VALUE, "rank ", lane.peer, " sent ", sent.count, " elements of ", dtype_name(dtype),
         ", but argument 'tensor' has ", expected.count, " of ",
         dtype_name(static_cast<c10::ScalarType>(expected.dtype)));
  };
  return group.start(transfer, buffer.results("tensor"), is_async, lane);
}

// The body of each C function.
template <class Operation>
ab_error* operate(const char* name, ab_work* result, ab_process_group self, Operation operation) {
  return guarded(name, [&] { give_new(result, operation(*in::object(self, "self"))); });
}

}  // namespace

Started broadcast(Group& group, const at::Tensor& tensor, int64_t source, bool is_async) {
  const bool sends = rank_in(group, source, "src") == group.launch.rank;
  const Buffer buffer(group, readable(tensor, "tensor"));
  if (sends) buffer.filled();
  return collective(group, c10::str("broadcast of ", describe(tensor), " from rank ", source),
                    sends ? Work::Results() : buffer.results("tensor"), is_async,
                    [source, bytes = Tensors{buffer.bytes()}](const Channel& channel) mutable {
                      return channel->broadcast(bytes, {.rootRank = source});
                    });
}

}  // namespace ab::distributed

using namespace ab;
using namespace ab::distributed;

ab_error* ab_process_group_barrier(ab_process_group self) {
  return guarded(__func__, [&] {
    Group& group = *in::object(self, "self");
    group.start([](const Channel& channel) { channel.agree("a barrier"); }, {}, false);
    group.settle(Group::Which::kOver);
  });
}

ab_error* ab_process_group_broadcast(ab_work* result, ab_process_group self, ab_tensor tensor, int64_t src,
                                     int async_op) {
  return operate(__func__, result, self,
                 [&](Group& group) { return broadcast(group, in::tensor(tensor, "tensor"), src, async_op); });
}

ab_error* ab_process_group_all_reduce(ab_work* result, ab_process_group self, ab_tensor tensor, ab_reduce_op op,
                                      int async_op) {
  return operate(__func__, result, self,
                 [&](Group& group) { return reduce(group, in::tensor(tensor, "tensor"), {}, op, async_op); });
}

ab_error* ab_process_group_reduce(ab_work* result, ab_process_group self, ab_tensor tensor, int64_t dst,
                                  ab_reduce_op op, int async_op) {
  return operate(__func__, result, self, [&](Group& group) {
    return reduce(group, in::tensor(tensor, "tensor"), rank_in(group, dst, "dst"), op, async_op);
  });
}

ab_error* ab_process_group_all_gather(ab_work* result, ab_process_group self, const ab_tensor* outputs, int outputs_len,
                                      ab_tensor input, int async_op) {
  return operate(__func__, result, self, [&](Group& group) {
    return all_gather(group, in::tensors(outputs, outputs_len, "outputs"), in::tensor(input, "input"), async_op);
  });
}

ab_error* ab_process_group_gather(ab_work* result, ab_process_group self, const ab_tensor* outputs, int outputs_len,
                                  ab_tensor input, int64_t dst, int async_op) {
  return operate(__func__, result, self, [&](Group& group) {
    return gather(group, in::tensors(outputs, outputs_len, "outputs"), in::tensor(input, "input"),
                  rank_in(group, dst, "dst"), async_op);
  });
}

ab_error* ab_process_group_scatter(ab_work* result, ab_process_group self, ab_tensor output, const ab_tensor* inputs,
                                   int inputs_len, int64_t src, int async_op) {
  return operate(__func__, result, self, [&](Group& group) {
    return scatter(group, in::tensor(output, "output"), in::tensors(inputs, inputs_len, "inputs"),
                   rank_in(group, src, "src"), async_op);
  });
}

ab_error* ab_process_group_reduce_scatter(ab_work* result, ab_process_group self, ab_tensor output,
                                          const ab_tensor* inputs, int inputs_len, ab_reduce_op op, int async_op) {
  return operate(__func__, result, self, [&](Group& group) {
    return reduce_scatter(group, in::tensor(output, "output"), in::tensors(inputs, inputs_len, "inputs"), op, async_op);
  });
}

ab_error* ab_process_group_all_to_all(ab_work* result, ab_process_group self, const ab_tensor* outputs, int outputs_len,
                                      const ab_tensor* inputs, int inputs_len, int async_op) {
  return operate(__func__, result, self, [&](Group& group) {
    return all_to_all(group, in::tensors(outputs, outputs_len, "outputs"), in::tensors(inputs, inputs_len, "inputs"),
                      async_op);
  });
}

ab_error* ab_process_group_send(ab_work* result, ab_process_group self, ab_tensor tensor, int64_t dst, int64_t tag,
                                int async_op) {
  return operate(__func__, result, self, [&](Group& group) {
    return send(group, in::tensor(tensor, "tensor"), lane_to(group, Lane::kSend, dst, "dst", tag), async_op);
  });
}

ab_error* ab_process_group_recv(ab_work* result, ab_process_group self, ab_tensor tensor, int64_t src, int64_t tag,
                                int async_op) {
  return operate(__func__, result, self, [&](Group& group) {
    return receive(group, in::tensor(tensor, "tensor"), lane_to(group, Lane::kReceive, src, "src", tag), async_op);
  });
}
