// Dropout through masks, and other random operators.
#include "generated/npu/training.h"
#include "npu/kernels/common/quant_core.h"
#include "npu/kernels/common/random.h"

namespace ab::kernels {
namespace {

Tensor generated_mask(at::IntArrayRef size, double p, c10::function_ref<RandomState()> state) {
  require_probability("p", p);
  double elements = 1;
  for (int64_t length : size) {
    require_range("each entry of size", length, 0, INT32_MAX);
    elements *= length;
  }
  require(elements <= 0x1p32, "size must have at most 2^32 elements, but is ", size);
  if (!yields({mask_for(Shape(size).numel())})) return {};
  return pack_bits(padded_mask(keep_mask(size, 1 - p, state())));
}

Tensor apply_bit_mask(const Tensor& x, const Tensor& mask, double p) {
  require(mask.numel() * 8 >= x.numel(), "mask must hold a bit for each of the ", x.numel(), " elements");
  return x * dropout_factors(bits_at(mask, at::arange(x.numel(), at::kLong)), 1 - p).view(x.sizes());
}

void check_dropout(std::string_view name, const Tensor& x, double p) {
  Check(name, x).dtype(kFloats);
  require_probability("p", p);
}

}  // namespace

Tensor training::npu_dropout_gen_mask(const npu_dropout_gen_mask_args& args) {
  // The `device` argument is not read here, since the launch has already used it.
  return generated_mask(args.size, args.p, [] { return draw_random_state(); });
}

Tensor training::private_npu_dropout_gen_mask_Tensor(const private_npu_dropout_gen_mask_Tensor_args& args) {
  return generated_mask(args.size, args.p, [&] {
    return RandomState{static_cast<uint64_t>(args.seed), static_cast<uint64_t>(args.offset)};
  });
}

Tuple<2> training::npu_dropout_do_mask(const npu_dropout_do_mask_args& args) {
  check_dropout("self", args.self, args.p);
  Check("mask", args.mask).dtype(at::kByte);
  if (!yields({args.self, args.mask})) return {};
  return {apply_bit_mask(args.self, args.mask, args.p), args.mask};
}

Tensor training::npu_dropout_backward(const npu_dropout_backward_args& args) {
  check_dropout("grad_output", args.grad_output, args.p);
  Check("mask", args.mask).dtype(at::kByte);
  return yields({args.grad_output}) ? apply_bit_mask(args.grad_output, args.mask, args.p) : Tensor();
}

Tuple<2> training::private_npu_dropout(const private_npu_dropout_args& args) {
  check_dropout("self", args.self, args.p);
  if (!yields({args.self, mask_for(args.self.sym_numel())})) return {};
  const Tensor keep = keep_mask(args.self.sizes(), 1 - args.p, draw_random_state());
  return {args.self * dropout_factors(keep, 1 - args.p), pack_bits(padded_mask(keep))};
}

Tuple<2> training::private_dropout_with_byte_mask(const private_dropout_with_byte_mask_args& args) {
  check_dropout("self", args.self, args.p);
  if (!yields({args.self, mask_for(args.self.sym_numel(), 1)})) return {};
  const Tensor keep = keep_mask(args.self.sizes(), 1 - args.p, draw_random_state());
  return {args.self * dropout_factors(keep, 1 - args.p), padded_mask(keep)};
}

Tensor training::dropout_with_byte_mask(const dropout_with_byte_mask_args& args) {
  check_dropout("self", args.self, args.p);
  if (!yields({args.self})) return {};
  return args.train && args.p > 0 ? std::get<0>(private_dropout_with_byte_mask({.self = args.self, .p = args.p}))
                                  : args.self;
}

Tensor training::npu_sim_exponential_(const npu_sim_exponential__args& args) {
  Check("self", args.self).dtype(kFloats);
  require(args.lambd > 0, "lambd must be positive, not ", args.lambd);
  if (!yields({itself(args.self)})) return {};
  return std::isinf(args.lambd) ? args.self.zero_() : args.self.exponential_(args.lambd, args.generator);
}

Tuple<2> training::npu_random_choice_with_mask(const npu_random_choice_with_mask_args& args) {
  Check("x", args.x).dtype(at::kBool).rank(1, 5);
  int64_t count = args.count;
  require_range("count", count, 0, 1 << 24);
  if (count == 0) {
    require_data("x decides the shapes when count is 0");
    count = args.x.count_nonzero().item<int64_t>();
  }
  if (!yields({{{count, args.x.dim()}, at::kInt}, {{count}, at::kBool}})) return {};
  const RandomState state = args.seed || args.seed2
                                ? RandomState{static_cast<uint64_t>(args.seed), static_cast<uint64_t>(args.seed2)}
                                : draw_random_state();
  const Tensor all = args.x.nonzero(),
               order = at::randperm(all.size(0), make_generator(state), at::kLong).slice(0, 0, count);
  return {at::constant_pad_nd(all.index_select(0, order), {0, 0, 0, count - order.numel()}),
          at::arange(count, at::kLong).lt(order.numel())};
}

}  // namespace ab::kernels
