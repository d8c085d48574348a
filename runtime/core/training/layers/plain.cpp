// Layers that are one operator: dropout, pooling and activations.
#include <torch/nn/modules/activation.h>

#include "core/training/layers/making.h"

using namespace ab;
using namespace ab::layers;

namespace {

// Calls the operator with the input and then `settings`.
LayerRef operator_layer(std::string kind, Checked op, torch::jit::Stack settings = {}) {
  settings.insert(settings.begin(), c10::IValue());
  return make_layer(std::move(kind), [=](const Layer&, const Inputs& inputs) {
    torch::jit::Stack arguments = settings;
    arguments[0] = inputs[0];
    return op(std::move(arguments));
  });
}

Checked in_place_if(bool inplace, const std::string& name) { return Checked(inplace ? name + "_" : name); }

// The kernel's size, stride and padding.
torch::jit::Stack window(const int64_t* kernel_size, int kernel_size_len, const int64_t* stride, int stride_len,
                         const int64_t* padding, int padding_len) {
  const std::vector<int64_t> kernel = per_dimension(kernel_size, kernel_size_len, "kernel_size", 1);
  return {kernel, stride_len == AB_NONE ? kernel : per_dimension(stride, stride_len, "stride", 1, kernel.size()),
          per_dimension(padding, padding_len, "padding", 0, kernel.size())};
}

LayerRef adaptive_pool(bool is_max, const int64_t* output_size, int length, size_t result_count) {
  const std::vector<int64_t> wanted = per_dimension(output_size, length, "output_size", -1);
  const Checked pool(c10::str("adaptive_", is_max ? "max" : "avg", "_pool", length, "d"));
  const auto forward = [=](const Layer&, const Inputs& inputs) {
    std::vector<int64_t> sizes = wanted;
    for (int i = 0; i < length; ++i) {
      if (sizes[i] < 0) sizes[i] = inputs[0].size(i - length);
    }
    Tensors results = pool({inputs[0], sizes});
    results.resize(result_count);
    return results;
  };
  return make_layer(c10::str("Adaptive", is_max ? "Max" : "Avg", "Pool", length, "d"), forward);
}

}  // namespace

LayerRef ab::layers::dropout_layer(double p, bool inplace) {
  checked_probability(p, "p");
  return make_layer("Dropout", [=](const Layer& self, const Inputs& inputs) {
    at::Tensor input = inputs[0];
    return Tensors{inplace ? at::dropout_(input, p, self.is_training) : at::dropout(input, p, self.is_training)};
  });
}

ab_error* ab_layer_dropout(ab_layer* result, double p, int inplace) {
  return give_layer(__func__, result, [&] { return dropout_layer(p, inplace); });
}

ab_error* ab_layer_channel_dropout(ab_layer* result, int64_t dimensions, double p, int inplace) {
  return give_layer(__func__, result, [&] {
    if (dimensions < 1 || dimensions > 3)
      fail(AB_ERROR_VALUE, "argument 'dimensions' is ", dimensions, ", but must be 1, 2 or 3");
    checked_probability(p, "p");
    const Checked drop = in_place_if(inplace, "feature_dropout");
    return make_layer(c10::str("Dropout", dimensions, "d"), [=](const Layer& self, const Inputs& inputs) {
      const at::Tensor input = inputs[0];
      if (dimensions == 1 && input.dim() != 2 && input.dim() != 3) {
        fail(AB_ERROR_VALUE, "Dropout1d needs 2 or 3 dimensions, but its input has shape ", input.sizes());
      }
      // torch's Dropout2d alone takes its input for a batch whatever the rank.
      const bool is_batch = dimensions == 2 || input.dim() == dimensions + 2;
      const at::Tensor output = drop({is_batch ? input : input.unsqueeze(0), p, self.is_training.load()})[0];
      return Tensors{is_batch ? output : output.squeeze(0)};
    });
  });
}

ab_error* ab_layer_max_pool(ab_layer* result, const int64_t* kernel_size, int kernel_size_len, const int64_t* stride,
                            int stride_len, const int64_t* padding, int padding_len, const int64_t* dilation,
                            int dilation_len, int return_indices, int ceil_mode) {
  return give_layer(__func__, result, [&] {
    torch::jit::Stack settings = window(kernel_size, kernel_size_len, stride, stride_len, padding, padding_len);
    settings.insert(settings.end(),
                    {per_dimension(dilation, dilation_len, "dilation", 1, kernel_size_len), ceil_mode != 0});
    return operator_layer(c10::str("MaxPool", kernel_size_len, "d"),
                          Checked(c10::str("max_pool", kernel_size_len, return_indices ? "d_with_indices" : "d")),
                          settings);
  });
}

ab_error* ab_layer_avg_pool(ab_layer* result, const int64_t* kernel_size, int kernel_size_len, const int64_t* stride,
                            int stride_len, const int64_t* padding, int padding_len, int ceil_mode,
                            int count_include_pad, int64_t divisor_override, int divisor_override_is_null) {
  return give_layer(__func__, result, [&] {
    torch::jit::Stack settings = window(kernel_size, kernel_size_len, stride, stride_len, padding, padding_len);
    settings.insert(settings.end(), {ceil_mode != 0, count_include_pad != 0});
    if (kernel_size_len > 1) {
      settings.emplace_back(in::optional(divisor_override, divisor_override_is_null));
    } else if (!divisor_override_is_null) {
      fail(AB_ERROR_VALUE, "argument 'divisor_override' needs two or three dimensions");
    }
    return operator_layer(c10::str("AvgPool", kernel_size_len, "d"),
                          Checked(c10::str("avg_pool", kernel_size_len, "d")), settings);
  });
}

ab_error* ab_layer_adaptive_max_pool(ab_layer* result, const int64_t* output_size, int output_size_len,
                                     int return_indices) {
  return give_layer(__func__, result,
                    [&] { return adaptive_pool(true, output_size, output_size_len, return_indices ? 2 : 1); });
}

ab_error* ab_layer_adaptive_avg_pool(ab_layer* result, const int64_t* output_size, int output_size_len) {
  return give_layer(__func__, result, [&] { return adaptive_pool(false, output_size, output_size_len, 1); });
}

ab_error* ab_layer_flatten(ab_layer* result, int64_t start_dim, int64_t end_dim) {
  return give_layer(__func__, result,
                    [&] { return operator_layer("Flatten", Checked("flatten", "using_ints"), {start_dim, end_dim}); });
}

ab_error* ab_layer_identity(ab_layer* result) {
  return give_layer(__func__, result, [] {
    return make_layer("Identity", [](const Layer&, const Inputs& inputs) { return inputs.tensors; });
  });
}

ab_error* ab_layer_prelu(ab_layer* result, int64_t num_parameters, double init) {
  return give_layer(__func__, result, [&] {
    const auto options =
        torch::nn::PReLUOptions().num_parameters(checked_size(num_parameters, "num_parameters")).init(init);
    const auto forward = [](const Layer& self, const Inputs& inputs) {
      return Tensors{at::prelu(inputs[0], self.tensor("weight"))};
    };
    return with_weights_of(torch::nn::PReLUImpl(options), make_layer("PReLU", forward));
  });
}

ab_error* ab_layer_gelu(ab_layer* result, const char* approximate) {
  return give_layer(__func__, result, [&] {
    const std::string method(in::string(approximate, "approximate"));
    if (method != "none" && method != "tanh")
      fail(AB_ERROR_VALUE, "argument 'approximate' is '", method, "', but must be none or tanh");
    return operator_layer("GELU", Checked("gelu"), {method});
  });
}

ab_error* ab_layer_relu(ab_layer* result, int inplace) {
  return give_layer(__func__, result, [&] { return operator_layer("ReLU", in_place_if(inplace, "relu")); });
}

ab_error* ab_layer_relu6(ab_layer* result, int inplace) {
  return give_layer(__func__, result,
                    [&] { return operator_layer("ReLU6", in_place_if(inplace, "hardtanh"), {0.0, 6.0}); });
}

ab_error* ab_layer_leaky_relu(ab_layer* result, double negative_slope, int inplace) {
  return give_layer(__func__, result,
                    [&] { return operator_layer("LeakyReLU", in_place_if(inplace, "leaky_relu"), {negative_slope}); });
}

ab_error* ab_layer_elu(ab_layer* result, double alpha, int inplace) {
  return give_layer(__func__, result,
                    [&] { return operator_layer("ELU", in_place_if(inplace, "elu"), {alpha, 1, 1}); });
}

ab_error* ab_layer_silu(ab_layer* result, int inplace) {
  return give_layer(__func__, result, [&] { return operator_layer("SiLU", in_place_if(inplace, "silu")); });
}

ab_error* ab_layer_mish(ab_layer* result, int inplace) {
  return give_layer(__func__, result, [&] { return operator_layer("Mish", in_place_if(inplace, "mish")); });
}

ab_error* ab_layer_hardswish(ab_layer* result, int inplace) {
  return give_layer(__func__, result, [&] { return operator_layer("Hardswish", in_place_if(inplace, "hardswish")); });
}

ab_error* ab_layer_hardsigmoid(ab_layer* result, int inplace) {
  return give_layer(__func__, result,
                    [&] { return operator_layer("Hardsigmoid", in_place_if(inplace, "hardsigmoid")); });
}

ab_error* ab_layer_sigmoid(ab_layer* result) {
  return give_layer(__func__, result, [] { return operator_layer("Sigmoid", Checked("sigmoid")); });
}

ab_error* ab_layer_tanh(ab_layer* result) {
  return give_layer(__func__, result, [] { return operator_layer("Tanh", Checked("tanh")); });
}

ab_error* ab_layer_softplus(ab_layer* result, double beta, double threshold) {
  return give_layer(__func__, result,
                    [&] { return operator_layer("Softplus", Checked("softplus"), {beta, threshold}); });
}

ab_error* ab_layer_softmax(ab_layer* result, int64_t dim) {
  return give_layer(__func__, result,
                    [&] { return operator_layer("Softmax", Checked("softmax", "int"), {dim, c10::IValue()}); });
}

ab_error* ab_layer_log_softmax(ab_layer* result, int64_t dim) {
  return give_layer(__func__, result,
                    [&] { return operator_layer("LogSoftmax", Checked("log_softmax", "int"), {dim, c10::IValue()}); });
}
