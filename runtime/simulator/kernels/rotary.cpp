// Rotary position embeddings.
#include <algorithm>

#include "simulator/kernels/common.h"

namespace ab::kernels {
namespace {

// Every mode pairs each element with one partner: (a, b) becomes (a cos - b sin, b cos + a sin). This cuts the last
// axis into all the a and all the b.
Tensors partners(const Tensor& x, std::string_view mode) {
  if (mode == "interleave") return {x.slice(-1, 0, {}, 2), x.slice(-1, 1, {}, 2)};
  if (mode == "half") return x.chunk(2, -1);
  const Tensor quarters = x.unflatten(-1, {2, 2, x.size(-1) / 4});
  return {quarters.select(-2, 0), quarters.select(-2, 1)};
}

Tensor rotate(const Tensor& x, const Tensor& cos, const Tensor& sin, std::string_view mode) {
  const auto turn = [&](const Tensors& in) {
    const Tensors pair = partners(in[0], mode), sines = partners(in[2], mode);
    const Tensor turned = in[0] * in[1];
    if (differentiating()) {  // Autograd refuses in-place changes to the results of chunk.
      const Tensors parts{-pair[1] * sines[0], pair[0] * sines[1]};
      return turned + at::stack(parts, mode == "interleave" ? -1 : -2).reshape(turned.sizes());
    }
    const Tensors targets = partners(turned, mode);
    targets[0].addcmul_(pair[1], sines[0], -1);
    targets[1].addcmul_(pair[0], sines[1]);
    return turned;
  };
  const at::IntArrayRef outer = x.sizes().slice(0, x.dim() - 1);
  return map_slices({x, cos, sin}, std::ranges::max_element(outer) - outer.begin(), x.scalar_type(), turn);
}

}  // namespace

Tensor interleaved_rope(const Tensor& x, const Tensor& cos, const Tensor& sin) {
  const int64_t batch = x.size(0), length = x.size(2);
  Check("cos", cos).like(x).shapes({{batch, 1, length, 64}, {batch, 1, 1, 64}});
  Check("sin", sin).like(x).shape(cos.sizes());
  return rotate(f32(at::cat(partners(x, "interleave"), -1)), cos, sin, "half");
}

Tensor Kernels::npu_rotary_mul(const Tensor& self, const Tensor& r1, const Tensor& r2, std::string_view rotary_mode,
                               const OptionalTensor& rotate) {
  Check("self", self).dtype(kFloats).rank(3, 4).multiple(-1, 2);
  const int64_t width = self.size(-1);
  require_range("the last size of self", width, 2, 894);
  Check("r1", r1).dtype(kFloats).rank(self.dim()).broadcasts_to(self.sizes());
  require(r1.size(-1) == width, "r1 must have the last size of self, ", width, ", not ", r1.size(-1));
  Check("r2", r2).dtype(kFloats).shape(r1.sizes());
  Check("rotate", rotate).dtype(kFloats).shape({width, width});
  require_choice("rotary_mode", rotary_mode, {"half", "interleave"});
  if (!rotate) return kernels::rotate(self, r1, r2, rotary_mode);

  unsupported(differentiating(), "a gradient with rotate");
  const Tensor x = f32(self);
  return (x * r1 + x.matmul(f32(*rotate)) * r2).to(self.scalar_type());
}

std::tuple<Tensor, Tensor> Kernels::npu_apply_rotary_pos_emb(const Tensor& query, const Tensor& key, const Tensor& cos,
                                                             const Tensor& sin, std::string_view layout,
                                                             std::string_view rotary_mode) {
  // "BSH" was the default once, and callers still pass it for tensors laid out as BSND.
  require_choice("layout", layout, {"BSND", "SBND", "BNSD", "TND", "BSH"});
  require_choice("rotary_mode", rotary_mode, {"half", "interleave", "quarter"});
  Check("query", query).dtype(kFloats).rank(layout == "TND" ? 3 : 4);
  require(query.size(-1) == 64 || query.size(-1) == 128, "query must have a head size of 64 or 128, not ",
          query.size(-1));
  Sizes sizes = query.sizes().vec();
  int64_t& heads = sizes[layout == "BNSD" || layout == "TND" ? 1 : 2];
  heads = kAny;
  Check("key", key).like(query).shape(sizes);
  heads = 1;
  Sizes one_batch = sizes;
  if (layout != "TND") one_batch[layout == "SBND" ? 1 : 0] = 1;
  Check("cos", cos).like(query).shapes({sizes, one_batch});
  Check("sin", sin).like(query).shape(cos.sizes());

  const Tensor turned_query = rotate(query, cos, sin, rotary_mode), turned_key = rotate(key, cos, sin, rotary_mode);
  return {query.copy_(turned_query), key.copy_(turned_key)};
}

Tensor Kernels::npu_interleave_rope(const Tensor& x, const Tensor& cos, const Tensor& sin) {
  Check("x", x).dtype(kHalves).shape({kAny, kAny, kAny, 64});
  return interleaved_rope(x, cos, sin).to(x.scalar_type());
}

}  // namespace ab::kernels
