// The steps of upstream's autograd, for programs that call them directly. The simulator's own autograd needs none.
#include "generated/npu/gradients.h"

#include "generated/npu/activations.h"
#include "generated/npu/convolution.h"
#include "generated/npu/detection.h"
#include "generated/npu/experts.h"
#include "npu/kernels/common/gradient.h"
#include "npu/kernels/common/random.h"

namespace ab::kernels {
namespace {

// The gradients of `inputs` in float32, for an operator that has stated its results.
Tensors step(const Tensor& grad, Tensors inputs, c10::function_ref<Tensor(const Tensors&)> forward) {
  for (Tensor& input : inputs) input = f32(input);
  return gradients_of(inputs, grad, forward);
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

Tuple<3> convolution_step(const Tensor& grad, const Tensor& input, const Tensor& weight, const Filter& filter,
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
  const Tensors d = step(
      grad, {input, weight, grad.new_zeros({filter.output_padding ? weight.size(1) * filter.groups : weight.size(0)})},
      [&](const Tensors& in) {
        return at::convolution(in[0], in[1], in[2], filter.stride, filter.padding, filter.dilation,
                               filter.output_padding.has_value(), more, filter.groups);
      });
  return {wanted[0] ? d[0] : Tensor(), wanted[1] ? d[1] : Tensor(), wanted[2] ? d[2] : Tensor()};
}

// For the operators that name the size of the kernel although `weight` has it.
Tuple<3> sized_step(const auto& args, const Filter& filter, at::ArrayRef<bool> wanted) {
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

Tuple<2> overlap_step(const auto& args, auto loss) {
  Check("bboxes", args.bboxes).dtype(kHalfOrFloat);
  Check("gtboxes", args.gtboxes).same(args.bboxes);
  if (!yields({args.bboxes, args.gtboxes})) return {};
  return as_tuple<2>(step(args.grad.flatten(), {args.bboxes, args.gtboxes}, [&](const Tensors& in) {
    return loss({in[0], in[1], args.trans, args.is_cross, args.mode}).flatten();
  }));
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

Tuple<2> unpermuting_step(const auto& args, const OptionalTensor& rows, const Size& count, at::ScalarType dtype) {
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

Tensor product_step(const auto& args, bool second) {
  const Tensor& x = second ? args.mat2 : args.mat1;
  Check("the operand of this size", x).shape(args.size);
  return step(args.grad, "each operand", x, [&](const Tensor& own) {
    return second ? savable(f32(args.mat1)).matmul(own) : own.matmul(savable(f32(args.mat2)));
  });
}

// torch.fft's name for the normalisation that ATen's inner operators take as a number.
std::string_view fft_norm(const auto& args, bool inverse) {
  require(!args.dim.empty(), "dim must not be empty");
  require_range("normalization", args.normalization, 0, 2);
  return std::array{"backward", "ortho", "forward"}[inverse ? 2 - args.normalization : args.normalization];
}

}  // namespace

Tuple<3> gradients::npu_convolution_backward(const npu_convolution_backward_args& args) {
  return convolution_step(args.grad_output, args.input, args.weight, plain(args), args.output_mask);
}

Tuple<3> gradients::npu_conv3d_backward(const npu_conv3d_backward_args& args) {
  return convolution_step(args.grad, args.input, args.weight, plain(args), args.output_mask);
}

Tuple<3> gradients::npu_conv_transpose2d_backward(const npu_conv_transpose2d_backward_args& args) {
  return convolution_step(args.grad_output, args.input, args.weight, transposed(args), args.output_mask);
}

Tuple<3> gradients::npu_convolution_transpose_backward(const npu_convolution_transpose_backward_args& args) {
  return convolution_step(args.grad, args.input, args.weight, transposed(args), args.grad_input_mask);
}

Tuple<3> gradients::slow_conv_dilated2d_backward(const slow_conv_dilated2d_backward_args& args) {
  return sized_step(args, {args.stride, args.padding, args.dilation}, args.output_mask);
}

Tuple<3> gradients::slow_conv_transpose2d_backward(const slow_conv_transpose2d_backward_args& args) {
  return sized_step(args, {args.stride, args.padding, args.dilation, 1, args.output_padding}, args.output_mask);
}

Tuple<2> gradients::npu_linear_backward(const npu_linear_backward_args& args) {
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

Tuple<2> gradients::npu_giou_backward(const npu_giou_backward_args& args) {
  return overlap_step(args, detection::npu_giou);
}

Tuple<2> gradients::npu_diou_backward(const npu_diou_backward_args& args) {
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

Tuple<2> gradients::npu_moe_token_unpermute_grad(const npu_moe_token_unpermute_grad_args& args) {
  const Tensor& rows = args.permuted_tokens;
  Check("permuted_tokens", rows).rank(2);
  return unpermuting_step(args, rows, rows.sym_size(0), rows.scalar_type());
}

Tuple<2> gradients::npu_moe_token_unpermute_grad_v2(const npu_moe_token_unpermute_grad_v2_args& args) {
  return unpermuting_step(args, args.permuted_tokens, args.permuted_tokens_size_0, args.permuted_tokens_dtype);
}

Tuple<2> gradients::private_conv_depthwise2d_backward(const private_conv_depthwise2d_backward_args& args) {
  Check("self", args.self).rank(4);
  require(args.output_mask.size() == 2, "the mask must have an entry for each result");
  const Filter filter{args.stride, args.padding, args.dilation, has_data() ? args.self.size(1) : 1};
  const auto [input, weight, bias] = sized_step(args, filter, {args.output_mask[0], args.output_mask[1], false});
  return {input, weight};
}

Tuple<4> gradients::npu_deformable_conv2dbk(const npu_deformable_conv2dbk_args& args) {
  Check("weight", args.weight).rank(4);
  const Result bias({args.weight.sym_size(0)}, args.input.scalar_type());
  if (!yields({args.input, args.weight, args.offset, bias})) return {};
  return as_tuple<4>(step(
      args.grad_output, {args.input, args.weight, args.offset, at::zeros(bias.shape.ints())}, [&](const Tensors& in) {
        return std::get<0>(
            convolution::npu_deformable_conv2d({in[0], in[1], in[2], in[3], args.kernel_size, args.stride, args.padding,
                                                args.dilation, args.groups, args.deformable_groups, args.modulated}));
      }));
}

Tuple<2> gradients::npu_ciou_backward(const npu_ciou_backward_args& args) {
  return overlap_step(args, [](const detection::npu_diou_args& call) {
    return std::get<0>(
        detection::private_npu_ciou({call.self, call.gtboxes, call.trans, call.is_cross, call.mode, false}));
  });
}

Tensor gradients::npu_ps_roi_pooling_backward(const npu_ps_roi_pooling_backward_args& args) {
  require(args.input_size.size() == 2, "input_size must be the height and the width");
  require_range("group_size", args.group_size, 1, 127);
  require_positive("output_dim", args.output_dim);
  Check("rois", args.rois).rank(3);
  const Shape images{args.rois.sym_size(0), args.output_dim * args.group_size * args.group_size};
  return picking_step(args.output_grad, images + args.input_size, [&](const Tensor& x) {
    return detection::npu_ps_roi_pooling({x, args.rois, args.spatial_scale, args.group_size, args.output_dim});
  });
}

Tensor gradients::npu_bmm_v2_mat1_backward(const npu_bmm_v2_mat1_backward_args& args) {
  return product_step(args, false);
}

Tensor gradients::npu_bmm_v2_mat2_backward(const npu_bmm_v2_mat2_backward_args& args) {
  return product_step(args, true);
}

Tuple<3> gradients::matmul_double_backward(const matmul_double_backward_args& args) {
  require(args.mask.size() == 3, "the mask must have an entry for each result");
  Check("grad_self", args.grad_self).same(args.self);
  Check("grad_other", args.grad_other).same(args.other);
  const bool wanted[]{args.mask[0] && (args.grad_self || args.grad_other), args.mask[1] && args.grad_other,
                      args.mask[2] && args.grad_self};
  const Result absent = nothing(args.self.scalar_type());
  if (!yields({wanted[0] ? args.grad_out : absent, wanted[1] ? args.self : absent, wanted[2] ? args.other : absent}))
    return {};
  const auto given = [](const OptionalTensor& grad, const Tensor& x) {
    return savable(f32(grad.value_or(at::zeros_like(x))));
  };
  Tensor change;
  const Tensors d = step(args.grad_out, {args.self, args.other}, [&](const Tensors& in) {
    return change = given(args.grad_self, args.self).matmul(in[1]) + in[0].matmul(given(args.grad_other, args.other));
  });
  return {wanted[0] ? change.detach() : Tensor(), wanted[1] ? d[0] : Tensor(), wanted[2] ? d[1] : Tensor()};
}

Tensor gradients::private_dropout_with_byte_mask_backward(const private_dropout_with_byte_mask_backward_args& args) {
  Check("grad_output", args.grad_output).dtype(kFloats);
  return yields({args.grad_output}) ? args.grad_output * byte_factors(args.mask, args.grad_output, 1 - args.p)
                                    : Tensor();
}

Tuple<2> gradients::npu_dropout_with_add_softmax_backward(const npu_dropout_with_add_softmax_backward_args& args) {
  Check("grad", args.grad).dtype(kFloats).same(args.softmax_out);
  const int64_t axis = wrap_axis("dim", args.dim, args.grad.dim());
  if (!yields({args.grad, args.grad})) return {};
  const Tensor kept = args.grad * byte_factors(args.mask, args.grad, 1 - args.prob);
  return {softmax_gradient(kept, args.softmax_out, axis) * args.alpha, args.grad};
}

Tensor gradients::fft_c2r_backward(const fft_c2r_backward_args& args) {
  const std::string_view norm = fft_norm(args, true);
  Check("grad", args.grad).dtype(at::kFloat);
  const int64_t axis = wrap_axis("each entry of dim", args.dim.back(), args.grad.dim());
  const Shape half = Shape(args.grad).with(axis, args.grad.sym_size(axis) / 2 + 1);
  if (!yields({{half, at::kComplexFloat}})) return {};
  Sizes sizes;
  for (int64_t dim : args.dim) sizes.push_back(args.grad.size(dim));
  return pull_back(at::zeros(half.ints(), at::kComplexFloat), args.grad,
                   [&](const Tensors& in) { return Tensors{at::fft_irfftn(in[0], sizes, args.dim, norm)}; })[0];
}

Tensor gradients::fft_r2c_backward(const fft_r2c_backward_args& args) {
  const std::string_view norm = fft_norm(args, false);
  Check("grad", args.grad).dtype(at::kComplexFloat);
  require_positive("last_dim_size", args.last_dim_size);
  const Shape sizes =
      Shape(args.grad).with(wrap_axis("each entry of dim", args.dim.back(), args.grad.dim()), args.last_dim_size);
  if (!yields({{sizes, at::kFloat}})) return {};
  return step(at::view_as_real(args.grad.resolve_conj()), {at::zeros(sizes.ints())}, [&](const Tensors& in) {
    return at::view_as_real((args.onesided ? at::fft_rfftn : at::fft_fftn)(in[0], std::nullopt, args.dim, norm));
  })[0];
}

Tensor gradients::stft_backward(const stft_backward_args& args) {
  Check("self", args.self).dtype({at::kFloat, at::kComplexFloat}).rank(1, 2);
  if (!yields({args.self})) return {};
  require_range("win_length", args.win_length.value_or(args.n_fft), 1, args.self.size(-1));
  return pull_back(args.self, args.grad_output, [&](const Tensors& in) {
    const Tensor window = savable(args.window.value_or(at::ones({args.win_length.value_or(args.n_fft)})));
    Tensor result = at::stft(in[0], args.n_fft, args.hop_length, args.win_length, window, args.normalized,
                             args.onesided, std::optional(true));
    if (!args.return_complex.value_or(args.self.is_complex() || window.is_complex())) result = at::view_as_real(result);
    Check("the gradient", args.grad_output).same(result);
    return Tensors{result};
  })[0];
}

}  // namespace ab::kernels
