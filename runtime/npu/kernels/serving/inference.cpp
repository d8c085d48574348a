#include "npu/kernels/serving/inference.h"

#include <algorithm>

#include "npu/kernels/common/attention_layout.h"
#include "npu/kernels/common/paging.h"
#include "npu/kernels/common/quant_core.h"

namespace ab::kernels {
namespace {

// Where one sequence lies in a (B, N, S, D) tensor.
struct Place {
  int64_t batch, start, length;
  Tensor of(const Tensor& bnsd) const { return bnsd[batch].narrow(1, start, length); }
};

Sizes lengths_per_sequence(std::string_view name, at::IntArrayRef lengths, int64_t count, int64_t limit) {
  if (lengths.empty()) return Sizes(count, limit);
  require(lengths.size() == 1 || std::ssize(lengths) >= count, name, " must have one entry, or one for each of the ",
          count, " sequences, not ", lengths.size());
  const Sizes result = lengths.size() == 1 ? Sizes(count, lengths[0]) : lengths.slice(0, count).vec();
  for (int64_t length : result) require_range(c10::str("each entry of ", name), length, 0, limit);
  return result;
}

std::vector<Place> places(std::string_view name, at::IntArrayRef lengths, const Tensor& bnsd, bool packed,
                          std::string_view padding_name, const OptionalTensor& padding) {
  std::vector<Place> result;
  const int64_t limit = bnsd.size(2);
  if (packed) {
    require(!lengths.empty(), "a layout with packed tokens needs ", name);
    unsupported(padding.has_value(), c10::str(padding_name, " with packed tokens"));
    for (int64_t length : run_lengths(name, lengths, limit))
      result.push_back({0, lengths[result.size()] - length, length});
    return result;
  }
  Check(padding_name, padding).dtype(at::kLong).elements({1});
  const bool right_aligned = padding && !lengths.empty();
  const int64_t end = right_aligned ? limit - std::max<int64_t>(padding->item<int64_t>(), 0) : limit;
  for (int64_t length : lengths_per_sequence(name, lengths, bnsd.size(0), limit)) {
    require(length <= end, padding_name, " and ", name, " together exceed the length of ", limit);
    result.push_back({std::ssize(result), right_aligned ? end - length : 0, length});
  }
  return result;
}

// Reads each sequence's keys or values, from a dense tensor or a paged cache, and restores them if quantised.
class KvReader {
 public:
  KvReader(const Inference& call, const KvOperand& operand, std::string_view layout, int64_t count)
      : call_(call), operand_(operand), heads_(call.kv_heads ? call.kv_heads : call.heads) {
    const Tensor& tensor = operand.tensor;
    const std::string& name = operand.name;
    if (!call.block_table) {
      stored_ = to_bnsd(name, tensor, layout, heads_);
    } else if (tensor.dim() == 5) {  // NZ: (blocks, N, D / c, block_size, c)
      Check(name, tensor).shape({kAny, heads_, kAny, call.block_size, kAny});
      stored_ = tensor.transpose(2, 3);
    } else {
      const std::string cache = name + ", a paged cache with this block_size,";
      Check(cache, tensor).shapes({{kAny, call.block_size, kAny}, {kAny, heads_, call.block_size, kAny}});
      stored_ = to_bnsd(name, tensor, tensor.dim() == 3 ? "BSH" : "BNSD", heads_);
    }
    if (operand.shared_prefix) read_prefix(layout);
    if (operand.scale) read_parameters(count);
  }

  const Tensor& stored() const { return stored_; }
  int64_t prefix_length() const { return prefix_.defined() ? prefix_.size(1) : 0; }
  int64_t width() const {
    return c10::multiply_integers(stored_.sizes().slice(3)) * (stored_.scalar_type() == at::kInt ? 8 : 1);
  }

  // (N, prefix + length, D)
  Tensor read(int64_t sequence, const Place& place) const {
    Tensor x = call_.block_table ? gather(stored_, sequence, place.length) : place.of(stored_);
    if (prefix_.defined()) x = at::cat({prefix_, x}, 1);
    if (!operand_.scale) return x;
    const auto parameter = [&](const Tensor& all) {
      if (operand_.mode >= 4) return gather(all, sequence, place.length);
      return operand_.mode % 2 ? all[sequence].narrow(1, place.start, x.size(1)) : all[0];
    };
    return dequantize(unpack_int4(x),
                      {parameter(map_.scale), map_.offset ? parameter(*map_.offset) : OptionalTensor()});
  }

 private:
  Tensor gather(const Tensor& blocks, int64_t sequence, int64_t length) const {
    return get_tokens(blocks.transpose(1, 2), (*call_.block_table)[sequence], length).flatten(2).transpose(0, 1);
  }

  void read_prefix(std::string_view layout) {
    const std::string name = operand_.name + "_shared_prefix";
    Check(name, operand_.shared_prefix).like(stored_);
    const Tensor prefix = to_bnsd(name, *operand_.shared_prefix, layout, heads_);
    Check(name + ", as (B, N, S, D),", prefix).shape({1, heads_, kAny, stored_.size(3)});
    const Sizes length = lengths_per_sequence("actual_shared_prefix_len", call_.prefix_length, 1, prefix.size(2));
    prefix_ = prefix[0].slice(1, 0, length[0]);
  }

  // Shapes scale and offset to broadcast over (B or blocks, N, S, D).
  void read_parameters(int64_t count) {
    const Tensor& scale = *operand_.scale;
    const std::string_view name = operand_.scale_name;
    const int64_t mode = operand_.mode, heads = mode == 1 || mode == 4 ? 1 : heads_;
    Check(name, scale).dtype(kFloats);
    Check(operand_.offset_name, operand_.offset).like(scale).shape(scale.sizes());
    Sizes sizes;
    if (mode == 0) {
      Check(name, scale).elements({1, heads * width()});
      sizes = scale.numel() == 1 ? Sizes{1, 1, 1, 1} : Sizes{1, heads, 1, width()};
    } else if (mode == 2) {
      sizes = {1, heads, 1, 1};
    } else if (mode >= 4) {
      require(call_.block_table.has_value(), name, " in mode ", mode, " needs block_table");
      sizes = {stored_.size(0), heads, call_.block_size, 1};
    } else {
      const int64_t tokens = call_.block_table ? call_.block_table->size(1) * call_.block_size : stored_.size(2);
      sizes = {count, heads, std::max(tokens + prefix_length(), scale.dim() ? scale.size(-1) : 0), 1};
    }
    Check(name, scale).elements({c10::multiply_integers(sizes)});
    map_ = {scale.reshape(sizes), reshaped(operand_.offset, sizes)};
  }

  const Inference& call_;
  const KvOperand& operand_;
  int64_t heads_;
  Tensor stored_;  // (B or blocks, N, S, D), with D in two axes for NZ.
  Tensor prefix_;
  Affine map_;
};

void check_dtypes(const Inference& call) {
  const bool integer = call.query.scalar_type() == at::kChar;
  for (const KvOperand* operand : {&call.key, &call.value}) {
    const std::string_view scale = operand->scale_name;
    require(operand->scale || !operand->offset, operand->offset_name, " needs ", scale);
    require(!operand->scale || !integer, scale, " needs a floating query");
    require(operand->scale || integer || operand->tensor.is_floating_point(), "an integer ", operand->name, " needs ",
            scale);
    const Check check(operand->name, operand->tensor);
    operand->scale ? check.dtype(kInt8OrInt4) : check.like(call.query);
  }
  const auto stage = [&](const std::string& name, const OptionalTensor& factor) {
    require_together("an int8 query", integer, name, factor.has_value());
    Check(name, factor).dtype({at::kFloat, at::kLong, at::kUInt64}).elements({1});
  };
  stage(call.dequant_name + "1", call.dequant_scale1);
  stage("quant_scale1", call.quant_scale1);
  stage(call.dequant_name + "2", call.dequant_scale2);
  require(call.quant_scale2 || !call.quant_offset2, "quant_offset2 needs quant_scale2");
  Check("pse_shift", call.pse_shift).dtype(integer ? at::kHalf : call.query.scalar_type());
  Check("atten_mask", call.atten_mask).dtype({at::kBool, at::kChar, at::kByte});
}

// Expands a mask or bias to (sequences, N or 1, rows, columns). Padding may make the last two axes larger.
Tensor over_scores(std::string_view name, const Tensor& x, int64_t count, int64_t heads, int64_t rows,
                   int64_t columns) {
  require((x.size(0) == 1 || x.size(0) == count) && (x.size(1) == 1 || x.size(1) == heads) && x.size(2) >= rows &&
              x.size(3) >= columns,
          name, " must cover the scores, (", count, ", ", heads, ", ", rows, ", ", columns, "), but stands for ",
          x.sizes());
  return x.expand({count, -1, -1, -1});
}

// The mask as four axes, or None if there is nothing to read from it.
OptionalTensor explicit_mask(const Inference& call) {
  const OptionalTensor& mask = call.atten_mask;
  require(mask || call.decoding || call.sparse_mode == 0, "sparse_mode ", call.sparse_mode, " needs atten_mask");
  if (!mask) return std::nullopt;
  Check("atten_mask", mask).rank(2, 4);
  if (call.sparse_mode >= 2 && (!call.decoding || has_fixed_shape(*mask))) {
    check_fixed_mask(*mask, call.sparse_mode);
    return std::nullopt;
  }
  if (mask->dim() == 2) return mask->unsqueeze(call.decoding ? 1 : 0).unsqueeze(1);
  return mask->dim() == 3 ? mask->unsqueeze(1) : *mask;
}

double factor_of(const OptionalTensor& scale) {
  return scale ? read_scale(*scale, std::nullopt).scale.item<double>() : 1;
}

Tensor store(const Inference& call, const Tensor& out, std::string_view layout, at::ScalarType dtype) {
  if (!call.quant_scale2) return from_bnsd(out, layout, dtype);
  const Tensor& scale = *call.quant_scale2;
  Check("quant_scale2", scale).dtype({at::kFloat, at::kBFloat16}).elements({1, out.size(1) * out.size(3)});
  Check("quant_offset2", call.quant_offset2).like(scale).shape(scale.sizes());
  const Sizes sizes = scale.numel() == 1 ? Sizes{1} : Sizes{out.size(1), 1, out.size(3)};
  return from_bnsd(quantize(out, {scale.reshape(sizes), reshaped(call.quant_offset2, sizes)}, at::kChar), layout,
                   at::kChar);
}

// The head size of a key or value, whether it is dense or paged.
Size head_size(const Inference& call, const KvOperand& operand, std::string_view layout) {
  const Tensor& x = operand.tensor;
  const int64_t heads = call.kv_heads ? call.kv_heads : call.heads;
  Check(operand.name, x).rank(3, 5);
  const bool joined = x.dim() == 3 && (call.block_table || layout.back() == 'H');
  return (x.dim() == 5 ? x.sym_size(2) * x.sym_size(4)
          : joined     ? x.sym_size(2) / heads
                       : x.sym_size(-1)) *
         (x.scalar_type() == at::kInt ? 8 : 1);
}

}  // namespace

Tuple<2> infer(const Inference& call) {
  const std::string_view layout = call.layout.substr(0, call.layout.find('_'));
  const bool packed = layout.find('T') != layout.npos;
  require_range("num_heads", call.heads, 1, 256);
  require(call.kv_heads == 0 || (call.kv_heads > 0 && call.heads % call.kv_heads == 0),
          "num_key_value_heads must be 0 or divide num_heads, but is ", call.kv_heads);
  require_range("sparse_mode", call.sparse_mode, 0, 4);
  const std::string_view out_layout = call.layout.substr(call.layout.find('_') + 1);
  const Shape sizes = bnsd_shape("query", call.query, layout, call.heads);
  const at::ScalarType dtype = call.query.scalar_type() == at::kChar ? at::kHalf : call.query.scalar_type();
  const Shape lse_sizes = laid_out(sizes.with(3, 1), packed ? "TND" : "BNSD");
  if (!yields({{laid_out(sizes.with(3, head_size(call, call.value, layout)), out_layout),
                call.quant_scale2 ? at::kChar : dtype},
               {call.wants_lse ? lse_sizes : Shape{0}, at::kFloat}}))
    return {};

  guessing(call.pse_shift.has_value(), "inference attention adds pse_shift after scaling");
  guessing(call.quant_scale1.has_value(), "quant_scale1 rounds the normalised probabilities");
  guessing(call.key.offset.has_value(), "a quantised cache is restored as (kv + offset) * scale");
  guessing(call.key.shared_prefix.has_value(), "a shared prefix goes before each sequence's own keys");
  guessing(call.sink && call.wants_lse, "learnable_sink counts towards the log-sum-exp");
  check_dtypes(call);
  Tensor q = to_bnsd("query", call.query, layout, call.heads);
  require_range("the head size of query", q.size(3), 1, 512);
  const std::vector<Place> queries =
      places(call.q_lengths_name, call.q_lengths, q, packed, "query_padding_size", call.query_padding_size);
  const int64_t count = std::ssize(queries);

  if (call.block_table) {
    Check("block_table", call.block_table).dtype(at::kInt).shape({count, kAny});
    require_range("block_size", call.block_size, 1, 1024);
    require(!call.kv_lengths.empty(), "block_table needs ", call.kv_lengths_name);
    unsupported(call.query_padding_size || call.kv_padding_size,
                "query_padding_size or kv_padding_size with block_table");
  }
  unsupported(call.key.shared_prefix && (call.block_table || call.query_padding_size || call.kv_padding_size || packed),
              "key_shared_prefix with block_table, a padding size or packed tokens");
  const KvReader key(call, call.key, layout, count), value(call, call.value, layout, count);
  require(key.width() == q.size(3), "key must have the head size of query, ", q.size(3), ", not ", key.width());
  const auto same_tokens = [&](const KvReader& other) {
    return other.stored().sizes().slice(0, 3) == key.stored().sizes().slice(0, 3);
  };
  require(same_tokens(value) && value.prefix_length() == key.prefix_length(),
          "value and value_shared_prefix must hold as many tokens as key and key_shared_prefix");
  require_range("the head size of value", value.width(), 1, 512);
  std::vector<Place> keys;
  if (call.block_table) {
    const int64_t limit = call.block_table->size(1) * call.block_size;
    for (int64_t n : lengths_per_sequence(call.kv_lengths_name, call.kv_lengths, count, limit))
      keys.push_back({0, 0, n});
  } else {
    keys = places(call.kv_lengths_name, call.kv_lengths, key.stored(), packed, "kv_padding_size", call.kv_padding_size);
    require(keys.size() == queries.size(), "key must hold the ", count, " sequences of query, not ", keys.size());
  }

  // Appending the rotary parts to the heads adds their product to the scores, as the operator requires.
  const KvOperand rope_operand{"key_rope", call.key_rope.value_or(Tensor())};
  std::optional<KvReader> rope;
  if (call.query_rope) {
    unsupported(call.key.shared_prefix || call.key.scale, "key_rope with key_shared_prefix or a quantised key");
    Check("query_rope", call.query_rope).like(call.query);
    Check("key_rope", call.key_rope).like(call.query);
    const Tensor q_rope = to_bnsd("query_rope", *call.query_rope, layout, call.heads);
    Check("query_rope, as (B, N, S, D),", q_rope).shape({q.size(0), call.heads, q.size(2), 64});
    rope.emplace(call, rope_operand, layout, count);
    require(rope->width() == 64 && same_tokens(*rope), "key_rope must be shaped like key, with a head size of 64");
    q = at::cat({q, q_rope}, 3);
  }

  // How far into a mask each sequence reaches. Packed sequences all start at its corner.
  const auto corner = [&](const Place& place) { return packed ? 0 : place.start; };
  int64_t rows = 0, columns = 0;
  for (const Place& place : queries) rows = std::max(rows, corner(place) + place.length);
  for (const Place& place : keys) columns = std::max(columns, corner(place) + place.length + key.prefix_length());
  OptionalTensor mask = explicit_mask(call), bias = call.pse_shift;
  if (mask) mask = over_scores("atten_mask", *mask, count, call.heads, rows, columns);
  Check("pse_shift", bias).shape({kAny, call.heads, kAny, kAny});
  if (bias) bias = over_scores("pse_shift", *bias, count, call.heads, rows, columns);
  const bool left_padded = call.query_padding_size || call.kv_padding_size;
  const bool banded = call.atten_mask && !call.decoding && !(call.sparse_mode == 0 && left_padded);

  AttentionOptions options{.scale = call.scale * factor_of(call.dequant_scale1)};
  if (call.quant_scale1) options.probability_scale = factor_of(call.quant_scale1);
  Tensor out = at::zeros({q.size(0), call.heads, q.size(2), value.width()}, at::kFloat);
  const Tensor lse = at::full({q.size(0), call.heads, q.size(2), 1}, -kInfinity, at::kFloat);
  for (int64_t b = 0; b < count; ++b) {
    Tensor k = key.read(b, keys[b]);
    if (rope) k = at::cat({k, rope->read(b, keys[b])}, 2);
    const auto part = [&](const OptionalTensor& all) {
      if (!all) return all;
      return OptionalTensor(
          (*all)[b].narrow(1, corner(queries[b]), queries[b].length).narrow(2, corner(keys[b]), k.size(1)));
    };
    options.excluded = part(mask);
    if (banded)
      options.band = sparse_band(call.sparse_mode, call.pre_tokens, call.next_tokens, queries[b].length, k.size(1));
    const Attention result = attend({queries[b].of(q), k, value.read(b, keys[b]), part(bias), call.sink}, options);
    queries[b].of(out).copy_(result.out);
    queries[b].of(lse).copy_((result.max + result.sum.log()).unsqueeze(2));
  }
  if (call.dequant_scale2) out.mul_(factor_of(call.dequant_scale2));
  return {store(call, out, out_layout, dtype),
          call.wants_lse ? from_bnsd(lse, packed ? "TND" : "BNSD", at::kFloat) : Tensor()};
}

}  // namespace ab::kernels
