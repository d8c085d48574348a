// What the constructors of layers share.
//
// A class of torch::nn makes a layer's weights, so their names, shapes and initial values are libtorch's. The forward
// pass calls the operator, as Python's modules do. The C++ classes' own will not serve: they keep the tensors that they
// were made with, skip our preconditions, and lack arguments that Python's have.
#pragma once

#include <torch/nn/module.h>

#include "core/stubs/preconditions_boxed.h"
#include "core/training/layers/layer.h"

namespace ab::layers {

// An aten operator, called with the checks that its stub makes.
class Checked {
 public:
  explicit Checked(const std::string& name, const char* overload = "");
  Tensors operator()(torch::jit::Stack arguments) const;

 private:
  c10::OperatorHandle op_;
  CheckedCall checked_;
};

// An operator's `Tensor?`.
inline c10::IValue or_none(const at::Tensor& tensor) { return tensor.defined() ? tensor : c10::IValue(); }

LayerRef make_layer(std::string kind, Layer::Forward forward, size_t fewest_inputs = 1, size_t most_inputs = 1);
// Gives the layer the module's own parameters and buffers, and returns it.
LayerRef with_weights_of(const torch::nn::Module& module, LayerRef layer);

// The body of a C function that makes a layer.
ab_error* give_layer(const char* function, ab_layer* result, c10::function_ref<LayerRef()> make) noexcept;

// These return the argument that they have checked.
int64_t checked_size(int64_t size, const char* name, int64_t lowest = 1);
double checked_probability(double p, const char* name);

// A number for each of one to three dimensions. With `dimensions`, one number serves for that many.
std::vector<int64_t> per_dimension(const int64_t* items, int length, const char* name, int64_t lowest,
                                   std::optional<size_t> dimensions = {});

// The layers that others are built from.
LayerRef linear_layer(int64_t in_features, int64_t out_features, bool bias);
LayerRef linear_layer(const torch::nn::Module& weights);
LayerRef layer_norm_layer(std::vector<int64_t> shape, double eps, bool affine, bool bias);
LayerRef dropout_layer(double p, bool inplace);
LayerRef sequence_of(const char* kind, const ab_layer* layers, int length, const char* const* names, int names_length);

}  // namespace ab::layers
