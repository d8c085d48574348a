// LSTM and GRU.
#include <torch/nn/modules/rnn.h>

#include "core/training/layers/making.h"

using namespace ab;
using namespace ab::layers;

namespace {

// `state_sizes` has the width of each tensor of the state: h, and for an LSTM c.
template <class Impl, class Options>
LayerRef recurrent_layer(const char* kind, const char* op, Options options, std::vector<int64_t> state_sizes,
                         int64_t num_layers, bool bias, bool batch_first, double dropout, bool bidirectional) {
  const int64_t width = checked_size(options.input_size(), "input_size");
  checked_size(options.hidden_size(), "hidden_size");
  options.num_layers(checked_size(num_layers, "num_layers")).bias(bias).bidirectional(bidirectional);
  const Impl weights(options.dropout(checked_probability(dropout, "dropout")));
  const std::vector<std::string> names = weights.named_parameters().keys();
  const Checked recur(op, "input");

  const auto forward = [=](const Layer& self, const Inputs& inputs) {
    at::Tensor input = inputs[0];
    const bool is_batch = input.dim() == 3;
    if ((!is_batch && input.dim() != 2) || input.size(-1) != width) {
      fail(AB_ERROR_VALUE, kind, " needs 2 or 3 dimensions with ", width, " features last, but its input has shape ",
           input.sizes());
    }
    if (!is_batch) input = input.unsqueeze(batch_first ? 0 : 1);
    Tensors state, parameters;
    for (const int64_t size : state_sizes) {
      std::vector<int64_t> shape{num_layers * (bidirectional ? 2 : 1), input.size(batch_first ? 0 : 1), size};
      if (inputs.tensors.size() == 1) {
        state.push_back(at::zeros(shape, input.options()));
        continue;
      }
      if (!is_batch) shape.erase(shape.begin() + 1);
      const at::Tensor given = inputs[1 + state.size()];
      if (!given.defined() || given.sizes() != shape) {
        fail(AB_ERROR_VALUE, kind, "'s state '", state.empty() ? "h" : "c", "' must have shape ",
             c10::IntArrayRef(shape), given.defined() ? c10::str(", not ", given.sizes()) : ", but is missing");
      }
      state.push_back(is_batch ? given : given.unsqueeze(1));
    }
    for (const std::string& name : names) parameters.push_back(self.tensor(name));
    Tensors results = recur({input, state.size() == 1 ? c10::IValue(state[0]) : c10::IValue(state), parameters, bias,
                             num_layers, dropout, self.is_training.load(), bidirectional, batch_first});
    for (size_t i = 0; !is_batch && i < results.size(); ++i)
      results[i] = results[i].squeeze(i == 0 && batch_first ? 0 : 1);
    return results;
  };
  return with_weights_of(weights, make_layer(kind, forward, 1, 1 + state_sizes.size()));
}

}  // namespace

ab_error* ab_layer_lstm(ab_layer* result, int64_t input_size, int64_t hidden_size, int64_t num_layers, int bias,
                        int batch_first, double dropout, int bidirectional, int64_t proj_size) {
  return give_layer(__func__, result, [&] {
    if (checked_size(proj_size, "proj_size", 0) >= checked_size(hidden_size, "hidden_size")) {
      fail(AB_ERROR_VALUE, "argument 'proj_size' is ", proj_size, ", but must be below 'hidden_size'");
    }
    return recurrent_layer<torch::nn::LSTMImpl>(
        "LSTM", "lstm", torch::nn::LSTMOptions(input_size, hidden_size).proj_size(proj_size),
        {proj_size ? proj_size : hidden_size, hidden_size}, num_layers, bias, batch_first, dropout, bidirectional);
  });
}

ab_error* ab_layer_gru(ab_layer* result, int64_t input_size, int64_t hidden_size, int64_t num_layers, int bias,
                       int batch_first, double dropout, int bidirectional) {
  return give_layer(__func__, result, [&] {
    return recurrent_layer<torch::nn::GRUImpl>("GRU", "gru", torch::nn::GRUOptions(input_size, hidden_size),
                                               {hidden_size}, num_layers, bias, batch_first, dropout, bidirectional);
  });
}
