// One matrix product for each group of rows, plain or quantised.
#include <numeric>

#include "generated/npu/matmul.h"
#include "npu/kernels/common/quant_core.h"

namespace ab::kernels {
namespace {

struct Group {
  int64_t expert, size;
};

std::vector<Group> read_groups(const Tensor& group_list, int64_t type, int64_t experts, int64_t total) {
  require_range("group_list_type", type, 0, 2);
  Check("group_list", group_list).dtype(at::kLong).shape(type == 2 ? Sizes{kAny, 2} : Sizes{experts});
  const Tensor amounts = type == 2 ? group_list.select(1, 1) : group_list;
  if (type != 0) Check("group_list", amounts).values(0, total);
  const Sizes sizes = type == 0 ? run_lengths("group_list", to_sizes(amounts), total) : to_sizes(amounts);
  const int64_t sum = std::reduce(sizes.begin(), sizes.end());
  require(sum <= total, "group_list covers ", sum, " entries, but x has only ", total);

  const Tensor ids = type == 2 ? group_list.select(1, 0) : at::arange(experts, at::kLong);
  Check("group_list", ids).values(0, experts - 1);
  std::vector<Group> groups;
  for (int64_t expert : to_sizes(ids)) groups.push_back({expert, sizes[groups.size()]});
  return groups;
}

// A parameter of the weights, as a tensor for each expert. It is stacked in one tensor if the weights are.
std::vector<OptionalTensor> per_expert(std::string_view name, at::TensorList list, int64_t experts, bool stacked) {
  if (list.empty()) return std::vector<OptionalTensor>(experts);
  const bool unstack = stacked && list.size() == 1 && list[0].dim() > 1;
  const Tensors parts = unstack ? list[0].unbind() : list.vec();
  require(std::ssize(parts) == experts, name, " must have an entry for each of the ", experts, " weights, not ",
          parts.size());
  return {parts.begin(), parts.end()};
}

struct Expert {
  Tensor weight;
  OptionalTensor bias, scale, antiquant_scale, antiquant_offset;
};

Tensor quantised_product(const Tensor& x, const Expert& expert, const OptionalTensor& row_scale, at::ScalarType dtype) {
  const int64_t columns = expert.weight.size(1);
  require(!expert.antiquant_scale, "antiquant_scale needs a floating x");
  require(expert.scale || dtype == at::kInt, "an integer x needs scale, unless output_dtype is int32");
  Check("scale", expert.scale).dtype({at::kFloat, at::kBFloat16, at::kLong, at::kUInt64}).elements({1, columns});
  Check("bias", expert.bias).dtype({at::kInt, at::kHalf, at::kBFloat16, at::kFloat});
  if (dtype == at::kInt) {
    Check("bias", expert.bias).dtype(at::kInt);
    require(!row_scale, "per_token_scale needs output_dtype float16 or bfloat16");
    return integer_matmul(x, expert.weight, expert.bias, std::nullopt, std::nullopt);
  }
  const Affine map = read_scale(expert.scale->flatten(), std::nullopt);
  const Tensor y = integer_matmul(x, expert.weight, expert.bias, map.scale, row_scale);
  return dtype == at::kChar ? plus(y, map.offset) : y;
}

Tensor floating_product(const Tensor& x, const Expert& expert) {
  require(!expert.scale, "scale needs an int8 x");
  Check("bias", expert.bias).dtype(x.scalar_type() == at::kHalf ? at::kHalf : at::kFloat);
  Tensor weight = expert.weight;
  if (expert.antiquant_scale) {
    const Tensor& scale = *expert.antiquant_scale;
    Check("weight", weight).dtype(at::kChar);
    Check("antiquant_scale", scale).like(x).shapes({{weight.size(1)}, {kAny, weight.size(1)}});
    Check("antiquant_offset", expert.antiquant_offset).like(x).shape(scale.sizes());
    const int64_t bands = scale.dim() == 2 ? scale.size(0) : 1;
    require(bands > 0 && weight.size(0) % bands == 0, "the groups of antiquant_scale must divide the rows of weight");
    weight = restore_weight(weight, {scale, expert.antiquant_offset}, scale.dim() == 2 ? weight.size(0) / bands : 0);
  } else {
    require(!expert.antiquant_offset, "antiquant_offset needs antiquant_scale");
    Check("weight", weight).like(x);
    // Most experts get no token while decoding, and converting their weights would be all of the work.
    if (x.numel() == 0) weight = at::zeros({}, at::kFloat).expand(weight.sizes());
  }
  return plus(f32(x).matmul(f32(weight)), expert.bias);
}

Tensor activate(const Tensor& y, int64_t act_type) {
  if (act_type == 1) return y.relu();
  if (act_type == 2) return at::gelu(y, "tanh");
  if (act_type == 4) return quick_gelu(y);
  return act_type == 5 ? at::silu(y) : y;
}

Tensor product(const Tensor& x, Expert expert, const OptionalTensor& row_scale, int64_t act_type,
               at::ScalarType dtype) {
  expert.weight = unpack_weight(expert.weight, x.size(-1));
  Check("weight", expert.weight).shape({x.size(-1), kAny});
  Check("bias", expert.bias).shape({expert.weight.size(1)});
  const Tensor y = x.is_floating_point() ? floating_product(x, expert) : quantised_product(x, expert, row_scale, dtype);
  return dtype == at::kChar ? saturate(activate(y, act_type), dtype) : activate(y, act_type).to(dtype);
}

// group_type 2, the gradient of the weights: each group is a run of the contracted axis.
Tensors split_depth(at::TensorList x, at::TensorList weight, const Tensor& group_list, int64_t list_type) {
  require(x.size() == 1 && weight.size() == 1, "group_type 2 needs one tensor in x and one in weight");
  Check("x", x[0]).dtype(kFloats).rank(2);
  Check("weight", weight[0]).like(x[0]).shape({x[0].size(1), kAny});
  const Tensor y = at::empty({group_list.size(0), x[0].size(0), weight[0].size(1)}, x[0].scalar_type());
  int64_t start = 0;
  for (const Group& group : read_groups(group_list, list_type, y.size(0), x[0].size(1))) {
    y[group.expert].copy_(f32(x[0].narrow(1, start, group.size)).mm(f32(weight[0].narrow(0, start, group.size))));
    start += group.size;
  }
  return {y};
}

// The results for groups of rows. `sizes` are those of the groups that a single x is cut into, if they are wanted.
std::vector<Result> grouped_results(at::TensorList x, at::TensorList weight, bool joined, const Sizes& sizes,
                                    at::ScalarType dtype) {
  for (const Tensor& part : x) Check("x", part).rank(2, 6);
  for (const Tensor& part : weight) Check("weight", part).rank(2, 3);
  const auto product = [&](size_t i) {
    const Shape left = unpacked(x[i % x.size()]);
    return left.with(-1, unpacked_weight(weight[i % weight.size()], left[-1])[-1]);
  };
  std::vector<Result> results;
  Size rows = 0;
  for (size_t i = 0; i < std::max(x.size(), sizes.size()); ++i) {
    results.emplace_back(sizes.empty() ? product(i) : product(i).with(0, sizes[i]), dtype);
    rows += results.back().shape[0];
  }
  if (joined) return {{product(0).with(0, rows), dtype}};
  return results;
}

// The two overloads differ in the types of these three arguments.
Tensors multiply_groups(const auto& args, const OptionalTensor& group_list, std::optional<int64_t> group_type,
                        std::optional<int64_t> output_dtype) {
  unsupported(!args.offset.empty(), "offset");
  unsupported(!args.activation_input.empty(), "activation_input");
  unsupported(!args.activation_quant_scale.empty(), "activation_quant_scale");
  unsupported(!args.activation_quant_offset.empty(), "activation_quant_offset");
  require_range("the length of x", std::ssize(args.x), 1, 128);
  require_range("the length of weight", std::ssize(args.weight), 1, 128);
  require(group_type || !group_list, "a group_list tensor needs group_type, which upstream does not infer");
  card_refuses(!group_type, "npu::npu_grouped_matmul", "argument 'group_type' is None, which an A2 refuses");
  const int64_t axis = group_type.value_or(-1), activation = args.act_type.value_or(0);
  const int64_t list_type = args.group_list_type.value_or(0);
  require_range("split_item", args.split_item.value_or(0), 0, 3);
  require_range("group_type", axis, -1, 2);
  require_range("act_type", activation, 0, 5);
  unsupported(axis == 1, "group_type 1");
  unsupported(activation == 3, "act_type 3");
  require(axis != -1 || !group_list, "group_type -1 takes no group_list");
  require(group_list || axis == -1 || (axis == 0 && args.x.size() > 1), "group_type ", axis, " needs group_list");
  const bool joined = args.split_item.value_or(0) >= 2, floating = args.x[0].is_floating_point();
  Check("x", args.x[0]).dtype({at::kHalf, at::kBFloat16, at::kFloat, at::kChar, at::kInt});
  const at::ScalarType dtype =
      floating ? dtype_argument("output_dtype", output_dtype, args.x[0].scalar_type())
               : dtype_argument("output_dtype", output_dtype, {at::kChar, at::kHalf, at::kBFloat16, at::kInt});
  require(dtype != at::kInt || activation == 0, "act_type needs an output_dtype other than int32");

  if (axis == 2) {
    unsupported(args.bias.size() + args.scale.size() + args.antiquant_scale.size() + args.antiquant_offset.size() +
                    args.per_token_scale.size(),
                "group_type 2 with bias or quantisation");
    unsupported(activation != 0, "group_type 2 with act_type");
    Check("x", args.x[0]).rank(2);
    Check("weight", args.weight[0]).rank(2);
    Check("group_list", group_list).rank(1);
    const Shape each{args.x[0].sym_size(0), args.weight[0].sym_size(1)};
    const std::vector<Result> results =
        joined ? std::vector<Result>{{Shape{group_list->sym_size(0)} + each, dtype}}
               : std::vector<Result>(group_list->sym_size(0).guard_int(__FILE__, __LINE__), {each, dtype});
    if (!yields(results)) return {};
    const Tensors y = split_depth(args.x, args.weight, *group_list, list_type);
    return joined ? y : y[0].unbind();
  }

  const bool cut = args.x.size() == 1 && group_list;
  if (cut && !joined) {
    require_data("group_list decides the shapes when split_item is 0 or 1");
  } else if (!yields(grouped_results(args.x, args.weight, joined, {}, dtype))) {
    return {};
  }
  const bool stacked = args.weight.size() == 1 && args.weight[0].dim() == 3;
  const Tensors weights = stacked ? args.weight[0].unbind() : args.weight.vec();
  const int64_t count = std::ssize(weights);
  require_range("the number of matrices in weight", count, 1, 1024);
  for (const Tensor& matrix : weights) Check("weight", matrix).like(weights[0]).rank(2);
  if (!floating) Check("weight", weights[0]).like(args.x[0]);
  const auto biases = per_expert("bias", args.bias, count, stacked),
             scales = per_expert("scale", args.scale, count, stacked);
  const auto weight_scales = per_expert("antiquant_scale", args.antiquant_scale, count, stacked);
  const auto weight_offsets = per_expert("antiquant_offset", args.antiquant_offset, count, stacked);

  require(cut || std::ssize(args.x) == count, "x must have a tensor for each of the ", count, " weights, not ",
          args.x.size());
  require(args.per_token_scale.empty() || (!floating && args.per_token_scale.size() == args.x.size()),
          "per_token_scale needs an integer x, and a tensor for each of its tensors");
  int64_t rows = 0;
  for (size_t i = 0; i < args.x.size(); ++i) {
    Check("x", args.x[i]).like(args.x[0]).rank(2, joined || group_list ? 2 : 6);
    if (!args.per_token_scale.empty())
      Check("per_token_scale", args.per_token_scale[i]).dtype(at::kFloat).shape({args.x[i].size(-2)});
    rows += args.x[i].size(0);
  }
  std::vector<Group> groups;
  if (group_list) groups = read_groups(*group_list, list_type, count, rows);
  for (int64_t i = 0; !group_list && i < count; ++i) groups.push_back({i, args.x[i].size(0)});
  require(!groups.empty() && (cut || groups.size() == args.x.size()), "group_list must have an entry for each group");

  Tensors results;
  int64_t start = 0;
  for (const auto [e, size] : groups) {
    const size_t i = cut ? 0 : results.size();
    require(cut || size == args.x[i].size(0), "group_list must agree with the rows of each tensor of x");
    const auto piece = [&, size = size](const Tensor& whole) { return cut ? whole.narrow(0, start, size) : whole; };
    const OptionalTensor row_scale = args.per_token_scale.empty() ? OptionalTensor() : piece(args.per_token_scale[i]);
    const Expert expert{weights[e], biases[e], scales[e], weight_scales[e], weight_offsets[e]};
    results.push_back(product(unpack_int4(piece(args.x[i])), expert, row_scale, activation, dtype));
    require(!joined || results.back().size(1) == results[0].size(1),
            "every weight must have the same number of columns when split_item is 2 or 3");
    start += size;
  }
  if (!joined) return yields(std::vector<Result>(results.begin(), results.end())) ? results : Tensors();
  results.push_back(at::zeros({rows - start, results[0].size(1)}, dtype));
  return {at::cat(results)};
}

}  // namespace

Tensors matmul::npu_grouped_matmul(const npu_grouped_matmul_args& args) {
  const auto first = [](at::TensorList list) { return list.empty() ? OptionalTensor() : list[0]; };
  require_own_dtype("x_dtype", args.x_dtype, first(args.x));
  require_own_dtype("weight_dtype", args.weight_dtype, first(args.weight));
  require_own_dtype("scale_dtype", args.scale_dtype, first(args.scale));
  require_own_dtype("per_token_scale_dtype", args.per_token_scale_dtype, first(args.per_token_scale));
  return multiply_groups(args, args.group_list, args.group_type, args.output_dtype);
}

Tensors matmul::npu_grouped_matmul_List(const npu_grouped_matmul_List_args& args) {
  const at::IntArrayRef totals = or_empty(args.group_list);
  // These groups are on the host, so they give the shapes even without data.
  if (!totals.empty() && args.x.size() == 1 && !args.weight.empty() && args.split_item.value_or(0) < 2 &&
      args.group_type.value_or(0) == 0) {
    const Sizes sizes = args.group_list_type == 1 ? totals.vec() : run_lengths("group_list", totals, INT32_MAX);
    const at::ScalarType dtype =
        args.output_dtype.value_or(args.x[0].is_floating_point() ? args.x[0].scalar_type() : at::kChar);
    if (!yields(grouped_results(args.x, args.weight, false, sizes, dtype))) return {};
  }
  const OptionalTensor groups = totals.empty() ? OptionalTensor() : at::tensor(totals);
  const auto code = args.output_dtype ? std::optional(static_cast<int64_t>(*args.output_dtype)) : std::nullopt;
  return multiply_groups(args, groups, groups ? args.group_type.value_or(0) : args.group_type, code);
}

}  // namespace ab::kernels
