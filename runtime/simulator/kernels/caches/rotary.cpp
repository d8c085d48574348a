// Rotary position embeddings.

#include "npu/caches.h"
#include "simulator/kernels/common/rotation.h"

namespace ab::kernels {
Tensor caches::npu_rotary_mul(const Tensor& self, const Tensor& r1, const Tensor& r2, std::string_view rotary_mode,
                              const OptionalTensor& rotate) {
  Check("self", self).dtype(kFloats).rank(3, 4).multiple(-1, 2);
  const Size width = self.sym_size(-1);
  require_range("the last size of self", width, 2, 894);
  Check("r1", r1).dtype(kFloats).rank(self.dim()).broadcasts_to(self);
  require(r1.sym_size(-1) == width, "r1 must have the last size of self, ", width, ", not ", r1.sym_size(-1));
  Check("r2", r2).dtype(kFloats).shape(r1);
  Check("rotate", rotate).dtype(kFloats).shape({width, width});
  require_choice("rotary_mode", rotary_mode, {"half", "interleave"});
  if (!yields({self})) return {};
  if (!rotate) return kernels::rotate(self, r1, r2, rotary_mode);

  unsupported(differentiating(), "a gradient with rotate");
  const Tensor x = f32(self);
  return x * r1 + x.matmul(f32(*rotate)) * r2;
}

std::tuple<Tensor, Tensor> caches::npu_apply_rotary_pos_emb(const Tensor& query, const Tensor& key, const Tensor& cos,
                                                            const Tensor& sin, std::string_view layout,
                                                            std::string_view rotary_mode) {
  // "BSH", the old default, means BSND.
  require_choice("layout", layout, {"BSND", "SBND", "BNSD", "TND", "BSH"});
  require_choice("rotary_mode", rotary_mode, {"half", "interleave", "quarter"});
  card_refuses(layout == "SBND" || layout == "BNSD" || rotary_mode != "half", "npu::npu_apply_rotary_pos_emb",
               "an A2 takes only layout BSND or TND, with rotary_mode 'half'");
  Check("query", query).dtype(kFloats).rank(layout == "TND" ? 3 : 4);
  if (!yields({itself(query), itself(key)})) return {};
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

Tensor caches::npu_interleave_rope(const Tensor& x, const Tensor& cos, const Tensor& sin) {
  Check("x", x).dtype(kHalves).shape({kAny, kAny, kAny, 64});
  if (!yields({x})) return {};
  return interleaved_rope(x, cos, sin);
}

}  // namespace ab::kernels
