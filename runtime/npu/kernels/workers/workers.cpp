// Serving with attention and experts on separate cards, which leave tokens in each other's buffers and then set flags.
#include "generated/npu/workers.h"

#include <ATen/EmptyTensor.h>

#include "npu/kernels/common/kernel.h"
#include "npu/simulator/aten/formats.h"

namespace ab::kernels {
namespace {

struct Buffer {
  void* address;
  uint64_t bytes;

  // The first values in the buffer, which must be in a live tensor of the device.
  Tensor view(std::string_view name, at::IntArrayRef sizes, at::ScalarType dtype = at::kInt) const {
    const size_t needed = at::detail::computeStorageNbytesContiguous(sizes, c10::elementSize(dtype));
    require(needed <= bytes, "the context's ", name, " must have ", needed, " bytes, not ", bytes);
    return at::from_blob(address, sizes, [owner = device::borrow_memory(address, needed)](void*) {}, dtype);
  }
};

// CANN's ScheduleContext.
struct Schedule {
  uint32_t sessions, micro_batches, batch_size, choices, experts, token_bytes;
  alignas(128) int32_t run_flag;
  alignas(128) Buffer answer_flags;
  Buffer answers;
  uint32_t micro_batch;
  alignas(128) Buffer requests;
  Buffer tokens;
  uint64_t polling_index;
  alignas(128) Buffer layer_ids;
  Buffer session_ids, micro_batch_ids, expert_ids;
  uint32_t out_num;
  alignas(128) int8_t reserved[384];
};

// Calls `work` on the schedule in `context`, and writes it back if `writes`.
auto with_schedule(const Tensor& context, bool writes, auto work) {
  Schedule schedule;
  const Tensor bytes = at::from_blob(&schedule, {sizeof schedule}, at::kChar).copy_(context);
  for (uint32_t size : {schedule.sessions, schedule.micro_batches, schedule.batch_size, schedule.choices})
    require_range("each size in the context", size, 1, 1 << 20);
  const auto result = work(schedule);
  if (writes) context.copy_(bytes);
  return result;
}

bool yields_for(const Tensor& context, at::ArrayRef<Result> results) {
  Check("the schedule's context", context).dtype(at::kChar).shape({sizeof(Schedule)});
  return yields(results);
}

void require_ready(const Tensor& ready) {
  unsupported(!ready.item<bool>(), "waiting for the flags of the next micro batch");
}

// Takes the flags of the next micro batch, whose tokens the experts have answered.
bool await_answers(Schedule& it) {
  const uint32_t next = (it.micro_batch + 1) % it.micro_batches;
  const Tensor flags = it.answer_flags.view("token_info_buf", {it.micro_batches, it.batch_size, it.choices})[next];
  require_ready(flags.eq(1).all());
  flags.zero_();
  it.micro_batch = next;
  return true;
}

// Takes a micro batch of each group of sessions that has a whole one. Returns a row for each session: its id, its
// micro batch, its layer, and its tokens' experts.
Tensor await_requests(Schedule& it, int64_t group) {
  require_divides("sync_group_size", group, it.sessions, "sessions");
  require_range("the context's polling_index", it.polling_index, 0, it.micro_batches - 1);
  const Tensor all =
      it.requests.view("token_info_buf", {it.sessions, it.micro_batches, 2 + int64_t{it.batch_size} * it.choices});
  Tensor ready = all.select(2, 0).eq(1).unflatten(0, {-1, group}).all(1).repeat_interleave(group, 0);
  if (group == it.sessions) ready &= at::arange(it.micro_batches, at::kLong).eq(static_cast<int64_t>(it.polling_index));
  require_ready(ready.any());
  if (group == it.sessions) it.polling_index = (it.polling_index + 1) % it.micro_batches;
  ready &= ready.cumsum(1).eq(1);
  const Tensor rows = at::cat({ready.nonzero().to(at::kInt), all.index({ready}).slice(1, 1)}, 1);
  all.select(2, 0).masked_fill_(ready, 0);
  all.slice(2, 2).masked_fill_(ready.unsqueeze(2), 0x7F7F7F7F);
  return rows;
}

}  // namespace

Tensor workers::attention_worker_scheduler_(const attention_worker_scheduler__args& args) {
  if (yields_for(args.self, {itself(args.self)}))
    with_schedule(args.self, true, [](Schedule& it) { return it.run_flag && await_answers(it); });
  return args.self;
}

Tensor workers::ffn_worker_scheduler_(const ffn_worker_scheduler__args& args) {
  require_range("execute_mode", args.execute_mode, 0, 0);
  if (!yields_for(args.self, {itself(args.self)})) return {};
  return with_schedule(args.self, true, [&](Schedule& it) {
    it.out_num = 0;
    if (!it.run_flag) return args.self;
    const Tensors targets{it.session_ids.view("session_ids_buf", {it.sessions, 1}),
                          it.micro_batch_ids.view("micro_batch_ids_buf", {it.sessions, 1}),
                          it.layer_ids.view("layer_ids_buf", {it.sessions, 1}),
                          it.expert_ids.view("expert_ids_buf", {it.sessions, int64_t{it.batch_size} * it.choices})};
    const Tensor rows = await_requests(it, args.sync_group_size);
    it.out_num = rows.size(0);
    for (int64_t i = 0; i < 4; ++i) targets[i].slice(0, 0, it.out_num).copy_(rows.narrow(1, i, targets[i].size(1)));
    return args.self;
  });
}

Tuple<2> workers::npu_attention_worker_combine(const npu_attention_worker_combine_args& args) {
  require_range("need_schedule", args.need_schedule, 0, 1);
  require_positive("hidden_size", args.hidden_size);
  Check("expert_scales", args.expert_scales).dtype(at::kFloat).rank(2);
  Check("layer_id", args.layer_id).dtype(at::kInt).shape({1});
  const at::ScalarType dtype = args.token_dtype == 1 ? at::kBFloat16 : at::kHalf;
  if (!yields_for(args.schedule_context, {{{args.expert_scales.sym_size(0), args.hidden_size}, dtype}, args.layer_id}))
    return {};
  return with_schedule(args.schedule_context, args.need_schedule, [&](Schedule& it) {
    Check("expert_scales", args.expert_scales).shape({it.batch_size, it.choices - 1});
    const Tensor all =
        it.answers.view("token_data_buf", {it.micro_batches, it.batch_size, it.choices, args.hidden_size}, dtype);
    if (args.need_schedule) await_answers(it);
    // The last answer is the shared expert's.
    const Tensor weights = at::constant_pad_nd(args.expert_scales, {0, 1}, 1).unsqueeze(1);
    return Tuple<2>(weights.bmm(f32(all[it.micro_batch])), args.layer_id + 1);
  });
}

Tuple<8> workers::npu_ffn_worker_batching(const npu_ffn_worker_batching_args& args) {
  require_range("expert_num", args.expert_num, 1, 8192);
  require_range("token_dtype", args.token_dtype, 0, 2);
  require_range("need_schedule", args.need_schedule, 0, 1);
  require_entries("max_out_shape", args.max_out_shape, 4, 1);
  const at::ScalarType dtype = std::array{at::kHalf, at::kBFloat16, at::kChar}[args.token_dtype];
  const Shape room{Shape(args.max_out_shape).before(3).numel()};
  const int64_t width = args.max_out_shape[3];
  const Result ids(room, at::kInt);
  if (!yields_for(args.schedule_context, {{room + Shape{width}, dtype},
                                          {{args.expert_num, 2}, at::kLong},
                                          ids,
                                          ids,
                                          ids,
                                          ids,
                                          {room, at::kFloat},
                                          {{1}, at::kLong}}))
    return {};
  return with_schedule(args.schedule_context, args.need_schedule, [&](Schedule& it) {
    const int64_t each = int64_t{it.batch_size} * it.choices, bytes = width * c10::elementSize(dtype);
    require(it.token_bytes >= bytes + 4 * (dtype == at::kChar) && it.sessions * each <= room.ints()[0],
            "max_out_shape must fit the context");
    const Tensor all =
        it.tokens.view("token_data_buf", {it.sessions, it.micro_batches, each, it.token_bytes}, at::kByte);
    const Tensor rows = args.need_schedule ? await_requests(it, it.sessions)
                                           : at::cat({it.session_ids.view("session_ids_buf", {it.out_num, 1}),
                                                      it.micro_batch_ids.view("micro_batch_ids_buf", {it.out_num, 1}),
                                                      it.expert_ids.view("expert_ids_buf", {it.out_num, each})},
                                                     1);
    // An id past the experts marks a token that is not sent to this card.
    const Tensor experts = rows.slice(1, -each).flatten(), sent = experts.ge(0) & experts.lt(args.expert_num);
    const Tensor order = stable_order(experts), kept = order.masked_select(sent.take(order));
    const Tensor origin = rows.index_select(0, kept.div(each, "floor")), place = kept % each;
    const Tensor tokens = all.index({origin.select(1, 0), origin.select(1, 1), place});
    const Tensor counts = experts.take(kept).bincount(), used = counts.nonzero().squeeze(1);
    const auto filled = [](const Tensor& x, int64_t size) {
      return at::cat({x, x.new_zeros(Shape(x).with(0, size - x.size(0)).ints())});
    };
    const auto part = [&](int64_t start, int64_t count, at::ScalarType as) {
      return tokens.narrow(1, start, count).clone(at::MemoryFormat::Contiguous).view(as);
    };
    Tensors found{part(0, bytes, dtype),
                  at::stack({used, counts.take(used)}, 1),
                  origin.select(1, 0),
                  origin.select(1, 1),
                  place.div(it.choices, "floor"),
                  place % it.choices,
                  dtype == at::kChar ? part(bytes, 4, at::kFloat) : at::zeros({0})};
    for (size_t i = 0; i < found.size(); ++i) found[i] = filled(found[i], i == 1 ? args.expert_num : room.ints()[0]);
    found.push_back(at::tensor(kept.numel()));
    return as_tuple<8>(found);
  });
}

}  // namespace ab::kernels
