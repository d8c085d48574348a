// Linear layers, embeddings, convolutions and norms.
#include <torch/nn/modules/batchnorm.h>
#include <torch/nn/modules/conv.h>
#include <torch/nn/modules/embedding.h>
#include <torch/nn/modules/linear.h>
#include <torch/nn/modules/normalization.h>

#include "core/training/layers/making.h"

using namespace ab;
using namespace ab::layers;

namespace {

using Sizes = std::vector<int64_t>;

template <class Impl, class Options>
using Class = std::pair<Impl*, Options*>;

// `Classes` are torch::nn's for one, two and three dimensions.
template <class... Classes>
LayerRef with_kernel(int64_t in, int64_t out, const Sizes& kernel, int64_t groups, bool bias, const LayerRef& layer) {
  checked_size(groups, "groups");
  if (checked_size(in, "in_channels") % groups || checked_size(out, "out_channels") % groups) {
    fail(AB_ERROR_VALUE, "argument 'groups' is ", groups, ", which must divide the ", in, " and ", out, " channels");
  }
  size_t dimensions = 0;
  const auto make = [&]<class Impl, class Options>(Impl*, Options*) {
    if (++dimensions == kernel.size()) with_weights_of(Impl(Options(in, out, kernel).groups(groups).bias(bias)), layer);
  };
  (std::apply(make, Classes()), ...);
  return layer;
}

Sizes checked_shape(const int64_t* items, int length) {
  const Sizes shape = in::list(items, length, "normalized_shape").vec();
  if (shape.empty()) fail(AB_ERROR_VALUE, "argument 'normalized_shape' is empty");
  for (const int64_t size : shape) checked_size(size, "normalized_shape");
  return shape;
}

// The C++ classes always have a bias beside their weight.
LayerRef keeping_bias(bool bias, LayerRef layer) {
  if (!bias) layer->value->set("bias", {Member::kParameter});
  return layer;
}

}  // namespace

LayerRef ab::layers::linear_layer(const torch::nn::Module& weights) {
  return with_weights_of(weights, make_layer("Linear", [](const Layer& self, const Inputs& inputs) {
                           return Tensors{at::linear(inputs[0], self.tensor("weight"), self.find_tensor("bias"))};
                         }));
}

LayerRef ab::layers::linear_layer(int64_t in_features, int64_t out_features, bool bias) {
  torch::nn::LinearOptions options(checked_size(in_features, "in_features"),
                                   checked_size(out_features, "out_features"));
  return linear_layer(torch::nn::LinearImpl(options.bias(bias)));
}

LayerRef ab::layers::layer_norm_layer(Sizes shape, double eps, bool affine, bool bias) {
  const auto forward = [=](const Layer& self, const Inputs& inputs) {
    return Tensors{at::layer_norm(inputs[0], shape, self.find_tensor("weight"), self.find_tensor("bias"), eps)};
  };
  const torch::nn::LayerNormImpl weights(torch::nn::LayerNormOptions(shape).elementwise_affine(affine));
  return keeping_bias(bias, with_weights_of(weights, make_layer("LayerNorm", forward)));
}

ab_error* ab_layer_linear(ab_layer* result, int64_t in_features, int64_t out_features, int bias) {
  return give_layer(__func__, result, [&] { return linear_layer(in_features, out_features, bias); });
}

ab_error* ab_layer_embedding(ab_layer* result, int64_t num_embeddings, int64_t embedding_dim, int64_t padding_idx,
                             int padding_idx_is_null, double max_norm, int max_norm_is_null, double norm_type,
                             int scale_grad_by_freq, int sparse) {
  return give_layer(__func__, result, [&] {
    torch::nn::EmbeddingOptions options(checked_size(num_embeddings, "num_embeddings"),
                                        checked_size(embedding_dim, "embedding_dim"));
    if (!padding_idx_is_null) {
      if (padding_idx < -num_embeddings || padding_idx >= num_embeddings) {
        fail(AB_ERROR_VALUE, "argument 'padding_idx' is ", padding_idx, ", but there are ", num_embeddings,
             " embeddings");
      }
      options.padding_idx((padding_idx + num_embeddings) % num_embeddings);
    }
    const int64_t padding = options.padding_idx().value_or(-1);
    const auto forward = [=, renorm = Checked("embedding_renorm_")](const Layer& self, const Inputs& inputs) {
      const at::Tensor weight = self.tensor("weight");
      if (!max_norm_is_null) renorm({weight.detach(), inputs[0].contiguous(), max_norm, norm_type});
      return Tensors{at::embedding(weight, inputs[0], padding, scale_grad_by_freq, sparse)};
    };
    return with_weights_of(torch::nn::EmbeddingImpl(options), make_layer("Embedding", forward));
  });
}

ab_error* ab_layer_conv(ab_layer* result, int64_t in_channels, int64_t out_channels, const int64_t* kernel_size,
                        int kernel_size_len, const int64_t* stride, int stride_len, const int64_t* padding,
                        int padding_len, const int64_t* dilation, int dilation_len, int64_t groups, int bias,
                        const char* padding_mode, int same_padding) {
  return give_layer(__func__, result, [&] {
    const Sizes kernel = per_dimension(kernel_size, kernel_size_len, "kernel_size", 1);
    const size_t count = kernel.size();
    const Sizes strides = per_dimension(stride, stride_len, "stride", 1, count),
                paddings = per_dimension(padding, padding_len, "padding", 0, count),
                dilations = per_dimension(dilation, dilation_len, "dilation", 1, count), none(count, 0);
    const std::string mode(in::string(padding_mode, "padding_mode"));
    if (mode != "zeros" && mode != "reflect" && mode != "replicate" && mode != "circular") {
      fail(AB_ERROR_VALUE, "argument 'padding_mode' is '", mode,
           "', but must be zeros, reflect, replicate or circular");
    }
    if (same_padding && (strides != Sizes(count, 1) || paddings != none)) {
      fail(AB_ERROR_VALUE, "padding to the same size needs a 'stride' of 1 and no other 'padding'");
    }
    // Before and after each dimension, from the last to the first.
    Sizes margins;
    for (size_t i = count; i-- > 0;) {
      const int64_t total = same_padding ? dilations[i] * (kernel[i] - 1) : 2 * paddings[i];
      margins.insert(margins.end(), {total / 2, total - total / 2});
    }
    const bool pads_first = mode != "zeros", by_word = same_padding && !pads_first;
    const Checked pad("pad"), convolve(c10::str("conv", count, "d"), by_word ? "padding" : "");
    const auto forward = [=](const Layer& self, const Inputs& inputs) {
      const at::Tensor input = pads_first ? pad({inputs[0], margins, mode, c10::IValue()})[0] : inputs[0];
      return convolve({input, self.tensor("weight"), or_none(self.find_tensor("bias")), strides,
                       by_word ? c10::IValue("same") : c10::IValue(pads_first ? none : paddings), dilations, groups});
    };
    using namespace torch::nn;
    return with_kernel<Class<Conv1dImpl, Conv1dOptions>, Class<Conv2dImpl, Conv2dOptions>,
                       Class<Conv3dImpl, Conv3dOptions>>(in_channels, out_channels, kernel, groups, bias,
                                                         make_layer(c10::str("Conv", count, "d"), forward));
  });
}

ab_error* ab_layer_conv_transpose(ab_layer* result, int64_t in_channels, int64_t out_channels,
                                  const int64_t* kernel_size, int kernel_size_len, const int64_t* stride,
                                  int stride_len, const int64_t* padding, int padding_len,
                                  const int64_t* output_padding, int output_padding_len, int64_t groups, int bias,
                                  const int64_t* dilation, int dilation_len) {
  return give_layer(__func__, result, [&] {
    const Sizes kernel = per_dimension(kernel_size, kernel_size_len, "kernel_size", 1);
    const size_t count = kernel.size();
    const Sizes strides = per_dimension(stride, stride_len, "stride", 1, count),
                paddings = per_dimension(padding, padding_len, "padding", 0, count),
                extra = per_dimension(output_padding, output_padding_len, "output_padding", 0, count),
                dilations = per_dimension(dilation, dilation_len, "dilation", 1, count);
    const Checked convolve(c10::str("conv_transpose", count, "d"), count == 1 ? "" : "input");
    const auto forward = [=](const Layer& self, const Inputs& inputs) {
      return convolve({inputs[0], self.tensor("weight"), or_none(self.find_tensor("bias")), strides, paddings, extra,
                       groups, dilations});
    };
    using namespace torch::nn;
    return with_kernel<Class<ConvTranspose1dImpl, ConvTranspose1dOptions>,
                       Class<ConvTranspose2dImpl, ConvTranspose2dOptions>,
                       Class<ConvTranspose3dImpl, ConvTranspose3dOptions>>(
        in_channels, out_channels, kernel, groups, bias, make_layer(c10::str("ConvTranspose", count, "d"), forward));
  });
}

ab_error* ab_layer_batch_norm(ab_layer* result, int64_t num_features, double eps, double momentum, int momentum_is_null,
                              int affine, int track_running_stats, int bias) {
  return give_layer(__func__, result, [&] {
    const auto forward = [=](const Layer& self, const Inputs& inputs) {
      const at::Tensor input = inputs[0], mean = self.find_tensor("running_mean"),
                       count = self.find_tensor("num_batches_tracked");
      const bool is_training = self.is_training, uses_batch = is_training || !mean.defined();
      if (input.dim() < 2 || input.size(1) != num_features) {
        fail(AB_ERROR_VALUE, "BatchNorm needs ", num_features, " channels in dimension 1, but its input has shape ",
             input.sizes());
      }
      if (uses_batch && input.numel() == num_features) {
        fail(AB_ERROR_VALUE, "BatchNorm needs more than one value for each channel, but its input has shape ",
             input.sizes());
      }
      double factor = momentum_is_null ? 0 : momentum;
      if (is_training && count.defined()) {
        count.add_(1);
        if (momentum_is_null) factor = 1 / count.item<double>();
      }
      return Tensors{at::batch_norm(input, self.find_tensor("weight"), self.find_tensor("bias"), mean,
                                    self.find_tensor("running_var"), uses_batch, factor, eps,
                                    at::globalContext().userEnabledCuDNN())};
    };
    torch::nn::BatchNormOptions options(checked_size(num_features, "num_features"));
    const torch::nn::BatchNorm1dImpl weights(options.affine(affine).track_running_stats(track_running_stats));
    return keeping_bias(bias, with_weights_of(weights, make_layer("BatchNorm", forward)));
  });
}

ab_error* ab_layer_layer_norm(ab_layer* result, const int64_t* normalized_shape, int normalized_shape_len, double eps,
                              int elementwise_affine, int bias) {
  return give_layer(__func__, result, [&] {
    return layer_norm_layer(checked_shape(normalized_shape, normalized_shape_len), eps, elementwise_affine, bias);
  });
}

ab_error* ab_layer_group_norm(ab_layer* result, int64_t num_groups, int64_t num_channels, double eps, int affine,
                              int bias) {
  return give_layer(__func__, result, [&] {
    if (checked_size(num_channels, "num_channels") % checked_size(num_groups, "num_groups")) {
      fail(AB_ERROR_VALUE, "argument 'num_groups' is ", num_groups, ", which must divide the ", num_channels,
           " channels");
    }
    const auto forward = [=](const Layer& self, const Inputs& inputs) {
      return Tensors{at::group_norm(inputs[0], num_groups, self.find_tensor("weight"), self.find_tensor("bias"), eps)};
    };
    const torch::nn::GroupNormImpl weights(torch::nn::GroupNormOptions(num_groups, num_channels).affine(affine));
    return keeping_bias(bias, with_weights_of(weights, make_layer("GroupNorm", forward)));
  });
}

ab_error* ab_layer_rms_norm(ab_layer* result, const int64_t* normalized_shape, int normalized_shape_len, double eps,
                            int eps_is_null, int elementwise_affine) {
  return give_layer(__func__, result, [&] {
    const Sizes shape = checked_shape(normalized_shape, normalized_shape_len);
    const auto forward = [=](const Layer& self, const Inputs& inputs) {
      const at::Tensor weight = self.find_tensor("weight");
      return Tensors{at::rms_norm(inputs[0], shape, weight.defined() ? std::optional(weight) : std::nullopt,
                                  in::optional(eps, eps_is_null))};
    };
    // torch::nn has no RMSNorm, whose weight is that of a LayerNorm with no bias.
    const torch::nn::LayerNormImpl weights(torch::nn::LayerNormOptions(shape).elementwise_affine(elementwise_affine));
    return keeping_bias(false, with_weights_of(weights, make_layer("RMSNorm", forward)));
  });
}
