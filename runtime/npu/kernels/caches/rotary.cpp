// Rotary position embeddings.
#include "generated/npu/caches.h"
#include "npu/kernels/common/gradient.h"
#include "npu/kernels/common/rotation.h"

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

Tensor caches::npu_rotary_mul(const npu_rotary_mul_args& args) {
  Check("self", args.self).dtype(kFloats).rank(3, 4).multiple(-1, 2);
  const Size width = args.self.sym_size(-1);
  require_range("the last size of self", width, 2, 894);
  Check("r1", args.r1).dtype(kFloats).rank(args.self.dim()).broadcasts_to(args.self);
  require(args.r1.sym_size(-1) == width, "r1 must have the last size of self, ", width, ", not ", args.r1.sym_size(-1));
  Check("r2", args.r2).dtype(kFloats).shape(args.r1);
  Check("rotate", args.rotate).dtype(kFloats).shape({width, width});
  require_choice("rotary_mode", args.rotary_mode, {"half", "interleave"});
  // The layout is not given, but the tables are repeated only over the batch and the heads.
  for (int64_t axis = 0; axis + 1 < args.self.dim(); ++axis) {
    card_refuses(args.r1.sym_size(axis).maybe_as_int() == 1 && args.self.sym_size(axis).maybe_as_int() >= 1000,
                 "npu::npu_rotary_mul", "a card takes a batch, and a number of heads, below 1000");
  }
  if (!yields({args.self})) return {};
  if (!args.rotate) return kernels::rotate(args.self, args.r1, args.r2, args.rotary_mode);

  unsupported(differentiating(), "a gradient with rotate");
  const Tensor x = f32(args.self);
  return x * args.r1 + x.matmul(f32(*args.rotate)) * args.r2;
}

Tuple<2> caches::npu_apply_rotary_pos_emb(const npu_apply_rotary_pos_emb_args& args) {
  // "BSH", the old default, means BSND.
  require_choice("layout", args.layout, {"BSND", "SBND", "BNSD", "TND", "BSH"});
  require_choice("rotary_mode", args.rotary_mode, {"half", "interleave", "quarter"});
  card_refuses(args.layout == "SBND" || args.layout == "BNSD" || args.rotary_mode != "half",
               "npu::npu_apply_rotary_pos_emb", "an A2 takes only layout BSND or TND, with rotary_mode 'half'");
  Check("query", args.query).dtype(kFloats).rank(args.layout == "TND" ? 3 : 4);
  if (!yields({itself(args.query), itself(args.key)})) return {};
  require(args.query.size(-1) == 64 || args.query.size(-1) == 128, "query must have a head size of 64 or 128, not ",
          args.query.size(-1));
  guessing(args.rotary_mode == "quarter", "rotary_mode 'quarter' is 'half' within each half of a head");
  Sizes sizes = args.query.sizes().vec();
  int64_t& heads = sizes[args.layout == "BNSD" || args.layout == "TND" ? 1 : 2];
  heads = kAny;
  Check("key", args.key).like(args.query).shape(sizes);
  heads = 1;
  Sizes one_batch = sizes;
  if (args.layout != "TND") one_batch[args.layout == "SBND" ? 1 : 0] = 1;
  Check("cos", args.cos).like(args.query).shapes({sizes, one_batch});
  Check("sin", args.sin).like(args.query).shape(args.cos.sizes());

  const Tensor turned_query = rotate(args.query, args.cos, args.sin, args.rotary_mode),
               turned_key = rotate(args.key, args.cos, args.sin, args.rotary_mode);
  return {args.query.copy_(turned_query), args.key.copy_(turned_key)};
}

Tensor caches::npu_interleave_rope(const npu_interleave_rope_args& args) {
  Check("x", args.x).dtype(kHalves).shape({kAny, kAny, kAny, 64});
  if (!yields({args.x})) return {};
  return interleaved_rope(args.x, args.cos, args.sin);
}

Tuple<3> caches::npu_rotary_mul_backward(const npu_rotary_mul_backward_args& args) {
  Check("grad", args.grad).dtype(kFloats).same(args.self);
  Check("r1", args.r1).dtype(kFloats);
  Check("r2", args.r2).dtype(kFloats);
  if (!yields({args.self, args.r1, args.r2})) return {};
  return as_tuple<3>(pull_back({args.self, args.r1, args.r2}, args.grad, [&](const Tensors& in) {
    return Tensors{
        npu_rotary_mul({.self = in[0], .r1 = in[1], .r2 = in[2], .rotary_mode = args.rotary_mode, .rotate = {}})};
  }));
}

void caches::private_npu_rotary_embedding(const private_npu_rotary_embedding_args& args) {
  require_positive("head_size", args.head_size);
  if (!yields({})) return;
  const Tensor angles = angles_at(args.positions.flatten(), args.cos_sin_cache, args.head_size);
  const Tensor turned = rotate_heads("query", args.query, angles, args.head_size, args.is_neox_style);
  args.key.copy_(rotate_heads("key", args.key, angles, args.head_size, args.is_neox_style));
  args.query.copy_(turned);
}

Tuple<2> caches::npu_mrope(const npu_mrope_args& args) {
  require_positive("head_size", args.head_size);
  require_choice("rotary_mode", args.rotary_mode.value_or("half"), {"half", "interleave", "interleaved"});
  require_choice("cache_mode", args.cache_mode.value_or("default"), {"default", "interleave"});
  Check("positions", args.positions).rank(1, 2);
  if (!yields({args.query, args.key})) return {};
  Tensor angles = angles_at(args.positions, args.cos_sin_cache, args.head_size);
  if (args.positions.dim() == 2) {
    // Each frequency takes its position from one of the rows.
    const at::IntArrayRef sections = or_empty(args.mrope_section);
    const int64_t rows = args.positions.size(0), half = angles.size(2) / 2;
    require_range("the number of rows of positions", rows, 3, 4);
    require_entries("mrope_section", sections, rows, 0);
    require(c10::sum_integers(sections) == half, "mrope_section must add up to ", half, ", but is ", sections);
    Tensor row = at::repeat_interleave(at::tensor(sections));
    if (args.cache_mode == "interleave") {
      row = at::zeros({half}, at::kLong);
      for (int64_t i = 1; i < rows; ++i) row.slice(0, i, rows * sections[i], rows).fill_(i);
    }
    angles = angles.gather(0, row.repeat({2}).expand({1, angles.size(1), 2 * half}))[0];
  }
  const bool by_halves = args.rotary_mode.value_or("half") == "half";
  return {rotate_heads("query", args.query, angles, args.head_size, by_halves),
          rotate_heads("key", args.key, angles, args.head_size, by_halves)};
}

}  // namespace ab::kernels
