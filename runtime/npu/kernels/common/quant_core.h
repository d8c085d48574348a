// The arithmetic and the bit layouts that all quantised operators share.
#pragma once

#include "npu/kernels/common/kernel.h"

namespace ab::kernels {

// The dtype that callers pass to ask for int4. Eight values are packed in each int32, the first in the lowest bits.
inline constexpr at::ScalarType kInt4 = at::kQUInt4x2;
inline constexpr std::array kInt8OrInt4{at::kChar, at::kInt};
inline constexpr std::array kPackedScales{at::kLong, at::kUInt64};

struct Affine {
  Tensor scale;
  OptionalTensor offset = {};
};

bool is_packed_scale(const Tensor& scale);

// Float32 parameters. A packed scale is decoded, and the offset in its upper bits is added to `offset`.
Affine read_scale(const Tensor& scale, const OptionalTensor& offset);

// The integer dtype that an `int` argument names, int8 for None. A quantised dtype stands for its plain one.
at::ScalarType target_argument(std::string_view name, std::optional<int64_t> code, Dtypes choices);

// Rounds half to even, clamps to the range of `target` and stores as that type.
Tensor saturate(const Tensor& values, at::ScalarType target);

// The result that holds a tensor of this shape as `target`. Int4 needs a multiple of 8 along the last axis.
Result stored_as(std::string_view name, const Shape& shape, at::ScalarType target);

// saturate(x * scale + offset)
Tensor quantize(const Tensor& x, const Affine& map, at::ScalarType target);

// (q + offset) * scale, in float32.
Tensor dequantize(const Tensor& q, const Affine& map);

struct Quantized {
  Tensor values, scale, offset;
};

// Quantises each row of float32 `x` with a scale of its own, and an offset unless `symmetric`. The values
// are int8 even for an int4 target, since rows need not be the axis that is packed.
Quantized quantize_rows(const Tensor& x, at::ScalarType target, bool symmetric);

// For each of `rows` rows, the row of `table` that serves its group. `ends` holds the groups' running totals.
Tensor rows_by_group(const Tensor& table, const Tensor& ends, int64_t rows);

// The same for groups of these sizes, with zeros for the rows past the last group.
Tensor spread_over_groups(const Tensor& table, const Sizes& sizes, int64_t rows);

// Symmetric quantize_rows, with the values stored as `target`.
Quantized quantize_tokens(const Tensor& x, at::ScalarType target);

Tensor pack_int4(const Tensor& values);

// Packed int4 as int8, along the last axis. Any other dtype is returned as it is.
Tensor unpack_int4(const Tensor& packed);

// The same for a matrix operand, which may be the transposed view of a packed matrix. `rows` is its unpacked height.
Tensor unpack_weight(const Tensor& weight, int64_t rows);

// The shapes that unpack_int4 and unpack_weight return.
Shape unpacked(const Tensor& packed);
Shape unpacked_weight(const Tensor& weight, const Size& rows);

// A (K, N) integer weight in float32. The parameters hold one value, one per column, or one row per `group` rows.
Tensor restore_weight(const Tensor& weight, const Affine& map, int64_t group);

// The same with its checks, for a `weight` that multiplies x. The parameters are called antiquant_scale and so on.
Tensor restored_operand(const Tensor& x, std::string_view name, const Tensor& weight, const Tensor& scale,
                        const OptionalTensor& offset, int64_t group);

// (sums + an int32 bias) * scale * row_scale + a floating bias, in float32.
Tensor scale_sums(const Tensor& sums, const OptionalTensor& bias, const Tensor& scale, const OptionalTensor& row_scale);

// The same for a @ b, of int8 operands. With no scale, the int32 sums.
Tensor integer_matmul(const Tensor& a, const Tensor& b, const OptionalTensor& bias, const OptionalTensor& scale,
                      const OptionalTensor& row_scale);

// pack_bits packs bools into bytes, least significant bit first. bits_at reads back the bits at `positions`.
Tensor pack_bits(const Tensor& bits);
Tensor bits_at(const Tensor& bytes, const Tensor& positions);

}  // namespace ab::kernels
