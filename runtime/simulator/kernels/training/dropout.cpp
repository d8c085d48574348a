// Dropout through masks, and other random operators.
#include "npu/training.h"
#include "simulator/kernels/common/quant_core.h"
#include "simulator/kernels/common/random.h"

namespace ab::kernels {
namespace {

// A mask holds a multiple of 128 entries.
Result mask_for(const Size& elements, int64_t per_byte = 8) {
  return {{ceil_div(elements, 128) * (128 / per_byte)}, at::kByte};
}

Tensor padded_mask(const Tensor& keep) { return at::constant_pad_nd(keep.flatten(), {0, -keep.numel() & 127}); }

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

Tensor training::npu_dropout_gen_mask(at::IntArrayRef size, double p, std::optional<at::ScalarType> /*dtype*/,
                                      std::optional<at::Layout> /*layout*/, std::optional<at::Device>,
                                      std::optional<bool> /*pin_memory*/) {
  // The launch has read the device.
  return generated_mask(size, p, [] { return draw_random_state(); });
}

Tensor training::private_npu_dropout_gen_mask_Tensor(const Tensor& /*self*/, at::IntArrayRef size, double p,
                                                     int64_t seed, int64_t offset, std::optional<bool> /*parallel*/,
                                                     std::optional<bool> /*sync*/) {
  return generated_mask(size, p,
                        [&] { return RandomState{static_cast<uint64_t>(seed), static_cast<uint64_t>(offset)}; });
}

std::tuple<Tensor, Tensor> training::npu_dropout_do_mask(const Tensor& self, const Tensor& mask, double p) {
  check_dropout("self", self, p);
  Check("mask", mask).dtype(at::kByte);
  if (!yields({self, mask})) return {};
  return {apply_bit_mask(self, mask, p), mask};
}

Tensor training::npu_dropout_backward(const Tensor& grad_output, const Tensor& mask, double p) {
  check_dropout("grad_output", grad_output, p);
  Check("mask", mask).dtype(at::kByte);
  return yields({grad_output}) ? apply_bit_mask(grad_output, mask, p) : Tensor();
}

std::tuple<Tensor, Tensor> training::private_npu_dropout(const Tensor& self, double p) {
  check_dropout("self", self, p);
  if (!yields({self, mask_for(self.sym_numel())})) return {};
  const Tensor keep = keep_mask(self.sizes(), 1 - p, draw_random_state());
  return {self * dropout_factors(keep, 1 - p), pack_bits(padded_mask(keep))};
}

std::tuple<Tensor, Tensor> training::private_dropout_with_byte_mask(const Tensor& self, double p) {
  check_dropout("self", self, p);
  if (!yields({self, mask_for(self.sym_numel(), 1)})) return {};
  const Tensor keep = keep_mask(self.sizes(), 1 - p, draw_random_state());
  return {self * dropout_factors(keep, 1 - p), padded_mask(keep)};
}

Tensor training::dropout_with_byte_mask(const Tensor& self, double p, bool train) {
  check_dropout("self", self, p);
  if (!yields({self})) return {};
  return train && p > 0 ? std::get<0>(private_dropout_with_byte_mask(self, p)) : self;
}

Tensor training::npu_sim_exponential_(const Tensor& self, double lambd, const std::optional<at::Generator>& generator) {
  Check("self", self).dtype(kFloats);
  require(lambd > 0, "lambd must be positive, not ", lambd);
  if (!yields({itself(self)})) return {};
  return std::isinf(lambd) ? self.zero_() : self.exponential_(lambd, generator);
}

std::tuple<Tensor, Tensor> training::npu_random_choice_with_mask(const Tensor& x, int64_t count, int64_t seed,
                                                                 int64_t seed2) {
  Check("x", x).dtype(at::kBool).rank(1, 5);
  require_range("count", count, 0, 1 << 24);
  if (count == 0) {
    require_data("x decides the shapes when count is 0");
    count = x.count_nonzero().item<int64_t>();
  }
  if (!yields({{{count, x.dim()}, at::kInt}, {{count}, at::kBool}})) return {};
  const RandomState state =
      seed || seed2 ? RandomState{static_cast<uint64_t>(seed), static_cast<uint64_t>(seed2)} : draw_random_state();
  const Tensor all = x.nonzero(),
               order = at::randperm(all.size(0), make_generator(state), at::kLong).slice(0, 0, count);
  return {at::constant_pad_nd(all.index_select(0, order), {0, 0, 0, count - order.numel()}),
          at::arange(count, at::kLong).lt(order.numel())};
}

}  // namespace ab::kernels
