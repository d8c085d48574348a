// Rotary position embeddings.
#include "npu/caches.h"
#include "simulator/kernels/common/gradient.h"
#include "simulator/kernels/common/rotation.h"

namespace ab::kernels {
namespace {

// The rows of a table that holds cosines, then sines, for each position.
Tensor angles_at(const Tensor& positions, const Tensor& cos_sin_cache, int64_t head_size) {
  Check("cos_sin_cache", cos_sin_cache).dtype(kFloats).rank(2).multiple(1, 2);
  require_range("the last size of cos_sin_cache", cos_sin_cache.size(1), 2, head_size);
  Check("positions", positions).dtype(kIndices).values(0, cos_sin_cache.size(0) - 1);
  return f32(cos_sin_cache.index({positions.to(at::kLong)}));
}

// Rotates the front of each head of x, whose first axis counts tokens, by (tokens, rotary size) such rows.
Tensor rotate_heads(std::string_view name, const Tensor& x, const Tensor& angles, int64_t head_size, bool by_halves) {
  Check(name, x).dtype(kFloats).rank(2, 3).shape(Shape(x).with(0, angles.size(0)));
  const Tensor rows = x.flatten(1);
  Check(name, rows).multiple(1, head_size);
  const Tensor heads = f32(rows).unflatten(1, {rows.size(1) / head_size, head_size});
  Tensors parts = angles.unsqueeze(1).chunk(2, 2);
  for (Tensor& part : parts) part = by_halves ? part.repeat({1, 1, 2}) : part.repeat_interleave(2, 2);
  const Tensor turned =
      rotate(heads.slice(2, 0, angles.size(1)), parts[0], parts[1], by_halves ? "half" : "interleave");
  return at::cat({turned, heads.slice(2, angles.size(1))}, 2).view(x.sizes());
}

}  // namespace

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
  guessing(rotary_mode == "quarter", "rotary_mode 'quarter' is 'half' within each half of a head");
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

std::tuple<Tensor, Tensor, Tensor> caches::npu_rotary_mul_backward(const Tensor& grad, const Tensor& self,
                                                                   const Tensor& r1, const Tensor& r2,
                                                                   std::string_view rotary_mode) {
  Check("grad", grad).dtype(kFloats).same(self);
  Check("r1", r1).dtype(kFloats);
  Check("r2", r2).dtype(kFloats);
  if (!yields({self, r1, r2})) return {};
  const Tensors d = pull_back({self, r1, r2}, grad, [&](const Tensors& in) {
    return Tensors{npu_rotary_mul(in[0], in[1], in[2], rotary_mode, {})};
  });
  return {d[0], d[1], d[2]};
}

void caches::private_npu_rotary_embedding(const Tensor& positions, const Tensor& query, const Tensor& key,
                                          int64_t head_size, const Tensor& cos_sin_cache, bool is_neox_style) {
  require_positive("head_size", head_size);
  if (!yields({})) return;
  const Tensor angles = angles_at(positions.flatten(), cos_sin_cache, head_size);
  const Tensor turned = rotate_heads("query", query, angles, head_size, is_neox_style);
  key.copy_(rotate_heads("key", key, angles, head_size, is_neox_style));
  query.copy_(turned);
}

std::tuple<Tensor, Tensor> caches::npu_mrope(const Tensor& positions, const Tensor& query, const Tensor& key,
                                             const Tensor& cos_sin_cache, int64_t head_size,
                                             at::OptionalIntArrayRef mrope_section,
                                             std::optional<std::string_view> rotary_mode,
                                             std::optional<std::string_view> cache_mode) {
  require_positive("head_size", head_size);
  require_choice("rotary_mode", rotary_mode.value_or("half"), {"half", "interleave", "interleaved"});
  require_choice("cache_mode", cache_mode.value_or("default"), {"default", "interleave"});
  Check("positions", positions).rank(1, 2);
  if (!yields({query, key})) return {};
  Tensor angles = angles_at(positions, cos_sin_cache, head_size);
  if (positions.dim() == 2) {
    // Each frequency takes its position from one of the rows.
    const at::IntArrayRef sections = or_empty(mrope_section);
    const int64_t rows = positions.size(0), half = angles.size(2) / 2;
    require_range("the number of rows of positions", rows, 3, 4);
    require_entries("mrope_section", sections, rows, 0);
    require(c10::sum_integers(sections) == half, "mrope_section must add up to ", half, ", but is ", sections);
    Tensor row = at::repeat_interleave(at::tensor(sections));
    if (cache_mode == "interleave") {
      row = at::zeros({half}, at::kLong);
      for (int64_t i = 1; i < rows; ++i) row.slice(0, i, rows * sections[i], rows).fill_(i);
    }
    angles = angles.gather(0, row.repeat({2}).expand({1, angles.size(1), 2 * half}))[0];
  }
  const bool by_halves = rotary_mode.value_or("half") == "half";
  return {rotate_heads("query", query, angles, head_size, by_halves),
          rotate_heads("key", key, angles, head_size, by_halves)};
}

}  // namespace ab::kernels
