// The steps of upstream's autograd, for programs that call them directly. The simulator's own autograd needs none.
#include "generated/npu/gradients.h"

#include "generated/npu/activations.h"
#include "generated/npu/detection.h"
#include "generated/npu/experts.h"
#include "npu/kernels/common/gradient.h"
#include "npu/kernels/common/kernel.h"

namespace ab::kernels {
namespace {

using Pair = std::tuple<Tensor, Tensor>;
using Triple = std::tuple<Tensor, Tensor, Tensor>;

// The gradients of `inputs`, given that of forward's result.
Tensors step(const Tensor& grad, Tensors inputs, c10::function_ref<Tensor(const Tensors&)> forward) {
  for (Tensor& input : inputs) input = f32(input);
  return pull_back(inputs, f32(grad), [&](const Tensors& in) {
    const Tensor result = forward(in);
    Check("the gradient", grad).shape(result);
    return Tensors{result};
  });
}

// The same for one input, whose gradient is the operator's only result.
Tensor step(const Tensor& grad, std::string_view name, const Tensor& x,
            c10::function_ref<Tensor(const Tensor&)> forward) {
  Check(name, x).dtype(kFloats);
  Check("the gradient", grad).dtype(kFloats);
  if (!yields({x})) return {};
  return step(grad, {x}, [&](const Tensors& in) { return forward(in[0]); })[0];
}

struct Filter {
  at::IntArrayRef stride, padding, dilation;
  int64_t groups = 1;
  std::optional<at::IntArrayRef> output_padding = {};  // Only for a transposed convolution.
};

Triple convolution_step(const Tensor& grad, const Tensor& input, const Tensor& weight, const Filter& filter,
                        at::ArrayRef<bool> wanted) {
  Check("input", input).dtype(kFloats).rank(4, 5);
  Check("weight", weight).like(input).rank(input.dim());
  Check("the gradient", grad).like(input).rank(input.dim());
  require(wanted.size() == 3, "the mask must have an entry for each result");
  const Sizes none(input.dim() - 2);
  const at::IntArrayRef more = filter.output_padding.value_or(none);
  require_entries("stride", filter.stride, none.size(), 1);
  require_entries("padding", filter.padding, none.size(), 0);
  require_entries("dilation", filter.dilation, none.size(), 1);
  require_entries("output_padding", more, none.size(), 0);
  require_divides("groups", filter.groups, input.sym_size(1), "input channels");
  const Result bias({grad.sym_size(1)}, input.scalar_type()), absent = nothing(input.scalar_type());
  if (!yields({wanted[0] ? input : absent, wanted[1] ? weight : absent, wanted[2] ? bias : absent})) return {};
  require(input.numel() != 0 && weight.numel() != 0, "input and weight must not be empty");
  const Tensors d = step(grad, {input, weight, grad.new_zeros({grad.size(1)})}, [&](const Tensors& in) {
    return at::convolution(in[0], in[1], in[2], filter.stride, filter.padding, filter.dilation,
                           filter.output_padding.has_value(), more, filter.groups);
  });
  return {wanted[0] ? d[0] : Tensor(), wanted[1] ? d[1] : Tensor(), wanted[2] ? d[2] : Tensor()};
}

// For the operators that name the size of the kernel although `weight` has it.
Triple sized_step(const auto& args, const Filter& filter, at::ArrayRef<bool> wanted) {
  require_entries("kernel_size", args.kernel_size, 2, 1);
  Check("weight", args.weight).shape({kAny, kAny, args.kernel_size[0], args.kernel_size[1]});
  return convolution_step(args.grad_output, args.self, args.weight, filter, wanted);
}

Filter plain(const auto& args) { return {args.stride, args.padding, args.dilation, args.groups}; }

Filter transposed(const auto& args) {
  return {args.stride, args.padding, args.dilation, args.groups, args.output_padding};
}

Tensor target_of(const auto& args) {
  require_range("reduction", args.reduction, 0, 2);
  Check("target", args.target).same(args.self);
  return has_data() ? savable(f32(args.target)) : Tensor();
}

// The gradient of picking elements of a tensor of these sizes.
Tensor picking_step(const Tensor& grad, const Shape& sizes, c10::function_ref<Tensor(const Tensor&)> pick) {
  Check("grad", grad).dtype(kFloats);
  for (const Size& size : sizes.sizes()) require_range("each size", size, 0, INT32_MAX);
  if (!yields({{sizes, grad.scalar_type()}})) return {};
  return step(grad, {grad.new_zeros(sizes.ints())}, [&](const Tensors& in) { return pick(in[0]); })[0];
}

Tensor extreme_step(const auto& args) {
  Check("indices", args.indices).dtype(kIndices).shape(args.grad);
  const int64_t axis = wrap_axis("dim", args.dim, std::ssize(args.sizes));
  return picking_step(args.grad, args.sizes, [&](const Tensor& x) {
    const Tensor indices = savable(args.indices.to(at::kLong));
    return args.keepdim ? x.gather(axis, indices) : x.gather(axis, indices.unsqueeze(axis)).squeeze(axis);
  });
}

Pair overlap_step(const auto& args, auto loss) {
  Check("bboxes", args.bboxes).dtype(kHalfOrFloat);
  Check("gtboxes", args.gtboxes).same(args.bboxes);
  if (!yields({args.bboxes, args.gtboxes})) return {};
  const Tensors d = step(args.grad.flatten(), {args.bboxes, args.gtboxes}, [&](const Tensors& in) {
    return loss({in[0], in[1], args.trans, args.is_cross, args.mode}).flatten();
  });
  return {d[0], d[1]};
}

// A token's gradient is the sum over its copies, which is what unpermuting with weights of one gives.
Tensor permuting_step(const auto& args, const Size& tokens, const Size& choices, at::ScalarType dtype) {
  const Tensor& grad = args.grad_permuted_tokens;
  Check("grad_permuted_tokens", grad).dtype(kFloats).rank(2).dtype(dtype);
  require_range("the number of tokens", tokens, 0, INT32_MAX);
  require_range("the number of choices per token", choices, 1, 512);
  Check("sorted_indices", args.sorted_indices).shape({tokens * choices});
  if (!yields({{{tokens, grad.sym_size(1)}, dtype}})) return {};
  return experts::npu_moe_token_unpermute(
      {grad, args.sorted_indices, at::ones(Shape{tokens, choices}.ints(), at::kFloat), args.padded_mode, {}});
}

Pair unpermuting_step(const auto& args, const OptionalTensor& rows, const Size& count, at::ScalarType dtype) {
  const Tensor& grad = args.grad_unpermuted_tokens;
  Check("grad_unpermuted_tokens", grad).dtype(kFloats).rank(2);
  require_range("the number of permuted tokens", count, 0, INT32_MAX);
  const Shape sizes{count, grad.sym_size(1)};
  Check("permuted_tokens", rows).dtype(kFloats).shape(sizes);
  Check("probs", args.probs).dtype(kFloats);
  require(rows || !args.probs, "probs needs permuted_tokens");
  if (!yields({{sizes, dtype}, args.probs ? Result(*args.probs) : nothing(dtype)})) return {};
  Tensors inputs{rows ? *rows : grad.new_zeros(sizes.ints())};
  if (args.probs) inputs.push_back(*args.probs);
  const Tensors d = step(grad, inputs, [&](const Tensors& in) {
    return experts::npu_moe_token_unpermute({in[0], savable(args.sorted_indices),
                                             args.probs ? OptionalTensor(in[1]) : std::nullopt, args.padded_mode,
                                             args.restore_shape});
  });
  return {d[0], args.probs ? d[1] : Tensor()};
}

}  // namespace

Triple gradients::npu_convolution_backward(const npu_convolution_backward_args& args) {
  return convolution_step(args.grad_output, args.input, args.weight, plain(args), args.output_mask);
}

Triple gradients::npu_conv3d_backward(const npu_conv3d_backward_args& args) {
  return convolution_step(args.grad, args.input, args.weight, plain(args), args.output_mask);
}

Triple gradients::npu_conv_transpose2d_backward(const npu_conv_transpose2d_backward_args& args) {
  return convolution_step(args.grad_output, args.input, args.weight, transposed(args), args.output_mask);
}

Triple gradients::npu_convolution_transpose_backward(const npu_convolution_transpose_backward_args& args) {
  return convolution_step(args.grad, args.input, args.weight, transposed(args), args.grad_input_mask);
}

Triple gradients::slow_conv_dilated2d_backward(const slow_conv_dilated2d_backward_args& args) {
  return sized_step(args, {args.stride, args.padding, args.dilation}, args.output_mask);
}

Triple gradients::slow_conv_transpose2d_backward(const slow_conv_transpose2d_backward_args& args) {
  return sized_step(args, {args.stride, args.padding, args.dilation, 1, args.output_padding}, args.output_mask);
}

Pair gradients::npu_linear_backward(const npu_linear_backward_args& args) {
  Check("input", args.input).dtype(kFloats).rank(2);
  Check("weight", args.weight).like(args.input).shape({kAny, args.input.sym_size(1)});
  Check("grad", args.grad).like(args.input).shape({args.input.sym_size(0), args.weight.sym_size(0)});
  if (!yields({args.input, args.weight})) return {};
  return {f32(args.grad).mm(f32(args.weight)), f32(args.grad).t().mm(f32(args.input))};
}

Tensor gradients::kl_div_backward(const kl_div_backward_args& args) {
  const Tensor target = target_of(args);
  return step(args.grad_output, "self", args.self,
              [&](const Tensor& x) { return at::kl_div(x, target, args.reduction, args.log_target); });
}

Tensor gradients::kl_div_target_backward(const kl_div_target_backward_args& args) {
  target_of(args);
  return step(args.grad_output, "target", args.target, [&](const Tensor& target) {
    return at::kl_div(savable(f32(args.self)), target, args.reduction, args.log_target);
  });
}

Tensor gradients::l1_loss_backward(const l1_loss_backward_args& args) {
  const Tensor target = target_of(args);
  return step(args.grad_output, "self", args.self,
              [&](const Tensor& x) { return at::l1_loss(x, target, args.reduction); });
}

Tensor gradients::npu_binary_cross_entropy_with_logits_backward(
    const npu_binary_cross_entropy_with_logits_backward_args& args) {
  const Tensor target = target_of(args);
  Check("weight_opt", args.weight_opt).dtype(kFloats).broadcasts_to(args.self);
  Check("pos_weight_opt", args.pos_weight_opt).dtype(kFloats).broadcasts_to(args.self);
  const auto kept = [](const OptionalTensor& weight) {
    return weight ? OptionalTensor(savable(f32(*weight))) : weight;
  };
  return step(args.grad_output, "self", args.self, [&](const Tensor& x) {
    return at::binary_cross_entropy_with_logits(x, target, kept(args.weight_opt), kept(args.pos_weight_opt),
                                                args.reduction);
  });
}

Tensor gradients::npu_softmax_cross_entropy_with_logits_backward(
    const npu_softmax_cross_entropy_with_logits_backward_args& args) {
  return step(args.grad, "self", args.self, [&](const Tensor& x) {
    return activations::npu_softmax_cross_entropy_with_logits({x, savable(f32(args.labels))});
  });
}

Tensor gradients::npu_mish_backward(const npu_mish_backward_args& args) {
  return step(args.grad, "input", args.input, [](const Tensor& x) { return at::mish(x); });
}

Tensor gradients::npu_silu_backward(const npu_silu_backward_args& args) {
  Check("x1", args.x1).same(args.x0);
  return step(args.grad_output, "x0", args.x0, [](const Tensor& x) { return at::silu(x); });
}

Tensor gradients::npu_geglu_grad(const npu_geglu_grad_args& args) {
  Check("gelu", args.gelu).same(args.grad_output);
  return step(args.grad_output, "self", args.self, [&](const Tensor& x) {
    return std::get<0>(activations::npu_geglu({x, args.dim, args.approximate, args.activate_left}));
  });
}

Tensor gradients::npu_renorm_backward(const npu_renorm_backward_args& args) {
  return step(args.grad, "self", args.self, [&](const Tensor& x) { return x.renorm(args.p, args.dim, args.maxnorm); });
}

Tensor gradients::npu_max_backward(const npu_max_backward_args& args) { return extreme_step(args); }

Tensor gradients::npu_gather_backward(const npu_gather_backward_args& args) {
  unsupported(args.sparse_grad, "sparse_grad=True");
  Check("index", args.index).dtype(kIndices);
  return picking_step(args.grad, args.self_size,
                      [&](const Tensor& x) { return x.gather(args.dim, savable(args.index.to(at::kLong))); });
}

Tensor gradients::npu_gather_sparse_index_backward(const npu_gather_sparse_index_backward_args& args) {
  require(args.self_sizes.size() == 2, "self_sizes must have 2 entries");
  Check("index", args.index).dtype(kIndices);
  return picking_step(args.grad, args.self_sizes,
                      [&](const Tensor& x) { return at::embedding(x, savable(args.index)); });
}

Pair gradients::npu_giou_backward(const npu_giou_backward_args& args) {
  return overlap_step(args, detection::npu_giou);
}

Pair gradients::npu_diou_backward(const npu_diou_backward_args& args) {
  return overlap_step(args, detection::npu_diou);
}

Tensor gradients::npu_moe_token_permute_grad(const npu_moe_token_permute_grad_args& args) {
  Check("tokens", args.tokens).rank(2);
  const Size tokens = args.tokens.sym_size(0);
  Check("indices", args.indices).dtype(kIndices).shapes({{tokens}, {tokens, kAny}});
  return permuting_step(args, tokens, args.indices.dim() == 2 ? args.indices.sym_size(1) : 1,
                        args.tokens.scalar_type());
}

Tensor gradients::npu_moe_token_permute_grad_v2(const npu_moe_token_permute_grad_v2_args& args) {
  return permuting_step(args, args.tokens_size_0, args.num_topK, args.tokens_dtype);
}

Pair gradients::npu_moe_token_unpermute_grad(const npu_moe_token_unpermute_grad_args& args) {
  const Tensor& rows = args.permuted_tokens;
  Check("permuted_tokens", rows).rank(2);
  return unpermuting_step(args, rows, rows.sym_size(0), rows.scalar_type());
}

Pair gradients::npu_moe_token_unpermute_grad_v2(const npu_moe_token_unpermute_grad_v2_args& args) {
  return unpermuting_step(args, args.permuted_tokens, args.permuted_tokens_size_0, args.permuted_tokens_dtype);
}

}  // namespace ab::kernels
