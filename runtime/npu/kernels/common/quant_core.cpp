#include "npu/kernels/common/quant_core.h"

#include <algorithm>

namespace ab::kernels {
namespace {

std::pair<double, double> range_of(at::ScalarType target) {
  if (target == kInt4) return {-8, 7};
  if (target == at::kChar) return {INT8_MIN, INT8_MAX};
  if (target == at::kByte) return {0, UINT8_MAX};
  return {INT32_MIN, INT32_MAX};
}

// The signed value of `width` bits, from bit `shift` up.
Tensor signed_field(const Tensor& words, const Tensor& shift, int64_t width) {
  const int64_t sign = int64_t{1} << (width - 1);
  return (words.bitwise_right_shift(shift).bitwise_and(2 * sign - 1) ^ sign) - sign;
}

Tensor exact_product(const Tensor& a, const Tensor& b) {
  // BLAS has no int8 product, but float32 is exact up to 2^24, which is 1,024 products of -128 by -128.
  constexpr int64_t kExactTerms = 1024;
  Tensor total;
  int64_t start = 0;
  do {
    const int64_t end = start + kExactTerms;
    const Tensor part = f32(a.slice(-1, start, end)).matmul(f32(b.slice(-2, start, end))).to(at::kInt);
    total = total.defined() ? total.add_(part) : part;
    start = end;
  } while (start < a.size(-1));
  return total;
}

}  // namespace

bool is_packed_scale(const Tensor& scale) { return std::ranges::count(kPackedScales, scale.scalar_type()); }

Affine read_scale(const Tensor& scale, const OptionalTensor& offset) {
  if (!is_packed_scale(scale)) return {f32(scale), f32(offset)};
  // Bits 0..31 are a float32, and bits 37..45 a signed offset.
  const Tensor words = scale.contiguous().view(at::kLong);
  return {words.to(at::kInt).view(at::kFloat), plus(f32(signed_field(words, at::full({}, 37, at::kLong), 9)), offset)};
}

at::ScalarType target_argument(std::string_view name, std::optional<int64_t> code, Dtypes choices) {
  for (at::ScalarType quantised : {at::kQInt8, at::kQUInt8, at::kQInt32}) {
    if (code == static_cast<int64_t>(quantised)) code = static_cast<int64_t>(c10::toUnderlying(quantised));
  }
  return dtype_argument(name, code, choices);
}

Tensor saturate(const Tensor& values, at::ScalarType target) {
  const auto [low, high] = range_of(target);
  // Float32 cannot hold the largest int32.
  const Tensor whole = (target == at::kInt ? values.to(at::kDouble) : values).round().nan_to_num_().clamp_(low, high);
  return target == kInt4 ? pack_int4(whole) : whole.to(target);
}

Result stored_as(std::string_view name, const Shape& shape, at::ScalarType target) {
  if (target != kInt4) return {shape, target};
  require(shape[-1].maybe_as_int().value_or(0) % 8 == 0, name,
          " must have a multiple of 8 along its last axis for int4, not ", shape[-1]);
  return {shape.with(-1, shape[-1] / 8), at::kInt};
}

Tensor quantize(const Tensor& x, const Affine& map, at::ScalarType target) {
  return saturate(plus(f32(x) * map.scale, map.offset), target);
}

Tensor dequantize(const Tensor& q, const Affine& map) { return plus(f32(q), map.offset) * map.scale; }

Quantized quantize_rows(const Tensor& x, at::ScalarType target, bool symmetric) {
  const auto [low, high] = range_of(target);
  const Tensor top = (symmetric ? x.abs() : x).amax(-1, true);
  const Tensor scale = symmetric ? top / high : (top - x.amin(-1, true)) / (high - low);
  const Tensor divisor = scale.masked_fill(scale.eq(0), 1);
  const auto store = [&](const Tensor& y) { return saturate(target == kInt4 ? y.clamp(-8, 7) : y, at::kChar); };
  if (symmetric) return {store(x / divisor), scale.squeeze(-1), {}};
  const Tensor offset = high - top / divisor;
  // A constant row has no spread. Its scale is 1, so that (y - offset) * scale still restores it.
  return {store(x / divisor + offset), divisor.squeeze(-1), offset.squeeze(-1)};
}

Tensor rows_by_group(const Tensor& table, const Tensor& ends, int64_t rows) {
  Check("group_index", ends).dtype(kIndices).shape({table.size(0)});
  const Sizes totals = to_sizes(ends);
  const Sizes lengths = run_lengths("group_index", totals, rows);
  require(!totals.empty() && totals.back() == rows, "group_index must end at the number of rows, ", rows);
  return spread_over_groups(table, lengths, rows);
}

Tensor spread_over_groups(const Tensor& table, const Sizes& sizes, int64_t rows) {
  const Tensor spread = f32(table).repeat_interleave(at::tensor(sizes), 0);
  return at::constant_pad_nd(spread, {0, 0, 0, rows - spread.size(0)});
}

Quantized quantize_tokens(const Tensor& x, at::ScalarType target) {
  require_positive("the length of a quantised row", x.size(-1));
  Quantized result = quantize_rows(x, target, true);
  if (target == kInt4) result.values = pack_int4(result.values);
  return result;
}

Tensor pack_int4(const Tensor& values) {
  const Tensor nibbles = values.to(at::kInt).bitwise_and(15).unflatten(-1, {values.size(-1) / 8, 8});
  return nibbles.bitwise_left_shift(at::arange(0, 32, 4, at::kInt)).sum(-1).to(at::kInt);
}

Tensor unpack_int4(const Tensor& packed) {
  if (packed.scalar_type() != at::kInt) return packed;
  return signed_field(packed.unsqueeze(-1), at::arange(0, 32, 4, at::kInt), 4).flatten(-2).to(at::kChar);
}

Tensor unpack_weight(const Tensor& weight, int64_t rows) {
  return weight.size(-2) * 8 == rows ? unpack_int4(weight.mT()).mT() : unpack_int4(weight);
}

Shape unpacked(const Tensor& packed) {
  return packed.scalar_type() == at::kInt ? Shape(packed).with(-1, packed.sym_size(-1) * 8) : Shape(packed);
}

Shape unpacked_weight(const Tensor& weight, const Size& rows) {
  return weight.scalar_type() == at::kInt && weight.sym_size(-2) * 8 == rows ? Shape(weight).with(-2, rows)
                                                                             : unpacked(weight);
}

Tensor restore_weight(const Tensor& weight, const Affine& map, int64_t group) {
  const auto spread = [&](const Tensor& parameter) {
    return group ? f32(parameter).repeat_interleave(group, 0).slice(0, 0, weight.size(0)) : f32(parameter).flatten();
  };
  return dequantize(weight, {spread(map.scale), map.offset ? OptionalTensor(spread(*map.offset)) : std::nullopt});
}

Tensor restored_operand(const Tensor& x, std::string_view name, const Tensor& weight, const Tensor& scale,
                        const OptionalTensor& offset, int64_t group) {
  const int64_t depth = x.size(-1);
  Check(name, weight).dtype(kInt8OrInt4).rank(2);
  const Tensor values = unpack_weight(weight, depth);
  Check(name, values).shape({depth, kAny});
  const int64_t columns = values.size(1);
  require(group == 0 || (group > 0 && group % 32 == 0 && group < depth),
          "antiquant_group_size must be 0 or a multiple of 32 below ", depth, ", not ", group);
  if (group) {
    Check("antiquant_scale", scale).shape({ceil_div(depth, group), columns});
  } else {
    Check("antiquant_scale", scale).shapes({{1}, {1, 1}, {columns}, {1, columns}});
  }
  const bool packed = is_packed_scale(scale);
  if (!packed) Check("antiquant_scale", scale).like(x);
  Check("antiquant_offset", offset).dtype(packed ? at::kInt : x.scalar_type()).shape(scale.sizes());
  return restore_weight(values, read_scale(scale, offset), group);
}

Tensor scale_sums(const Tensor& sums, const OptionalTensor& bias, const Tensor& scale,
                  const OptionalTensor& row_scale) {
  const bool late_bias = bias && bias->is_floating_point();
  const Tensor scaled = f32(plus(sums, late_bias ? std::nullopt : bias)) * scale;
  return plus(row_scale ? scaled * row_scale->unsqueeze(-1) : scaled, late_bias ? bias : std::nullopt);
}

Tensor integer_matmul(const Tensor& a, const Tensor& b, const OptionalTensor& bias, const OptionalTensor& scale,
                      const OptionalTensor& row_scale) {
  return scale ? scale_sums(exact_product(a, b), bias, *scale, row_scale) : plus(exact_product(a, b), bias);
}

Tensor pack_bits(const Tensor& bits) {
  const int64_t bytes = ceil_div(bits.numel(), 8);
  const Tensor padded = at::constant_pad_nd(bits.flatten().to(at::kByte), {0, 8 * bytes - bits.numel()});
  return padded.view({bytes, 8}).bitwise_left_shift(at::arange(8, at::kByte)).sum(1).to(at::kByte);
}

Tensor bits_at(const Tensor& bytes, const Tensor& positions) {
  const Tensor shifts = positions.bitwise_and(7).to(at::kByte);
  return bytes.take(positions.bitwise_right_shift(3)).bitwise_right_shift(shifts).bitwise_and(1).to(at::kBool);
}

}  // namespace ab::kernels
