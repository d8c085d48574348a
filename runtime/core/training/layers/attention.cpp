// Multi-head attention and the transformer's layers. torch::nn's lack batch_first, norm_first and fused attention.
#include <torch/nn/modules/activation.h>

#include "core/tensors/printing.h"
#include "core/training/layers/making.h"

using namespace ab;
using namespace ab::layers;

namespace {

at::Tensor given_or_undefined(ab_tensor handle, const char* name) {
  return in::optional_tensor(handle, name).value_or(at::Tensor());
}

// Calls a layer whose inputs have a fixed meaning, which only these kinds know.
Tensors run_as(const std::string& kind, const Layer& layer, const Inputs& inputs) {
  if (!layer.kind.starts_with(kind)) fail(AB_ERROR_TYPE, "this needs a ", kind, ", but was given a ", layer.kind);
  return layer.run(inputs);
}

// A mask as the numbers to add to the scores. Its shape must be one of `shapes`.
at::Tensor additive(const at::Tensor& mask, const char* name, const at::Tensor& query,
                    const std::vector<std::vector<int64_t>>& shapes) {
  if (std::ranges::find(shapes, mask.sizes().vec()) == shapes.end()) {
    fail(AB_ERROR_VALUE, "the ", name, " has shape ", mask.sizes(), ", but needs ", c10::IntArrayRef(shapes[0]),
         shapes.size() > 1 ? c10::str(" or ", c10::IntArrayRef(shapes[1])) : "");
  }
  if (mask.is_floating_point()) return mask;
  if (mask.dtype() != at::kBool) {
    fail(AB_ERROR_TYPE, "the ", name, " is ", dtype_name(mask.scalar_type()), ", but must be bool or floating-point");
  }
  return at::zeros_like(mask, query.scalar_type()).masked_fill_(mask, -INFINITY);
}

struct Attention {
  // The inputs are the query, the key, the value, the mask of padded keys and the mask of pairs.
  Tensors operator()(const Layer& self, const Inputs& inputs) const {
    check(inputs);
    const bool is_batch = inputs[0].dim() == 3;
    auto [query, key, value] = project(self, inputs);
    const int64_t batch = query.size(0), length = query.size(2), keys = key.size(2);

    // As in torch, is_causal vouches for a mask of pairs, which the fused kernels then need not read.
    const bool is_fused_causal = inputs.is_causal && !inputs[3].defined() && !inputs.need_weights;
    at::Tensor mask = is_fused_causal ? at::Tensor() : merged_mask(inputs, query, keys);
    const auto extend = [&](const at::Tensor& extra_key, const at::Tensor& extra_value) {
      key = at::cat({key, extra_key.expand({batch, -1, -1, -1})}, 2);
      value = at::cat({value, extra_value.expand({batch, -1, -1, -1})}, 2);
      if (mask.defined()) mask = at::constant_pad_nd(mask, {0, 1});
    };
    if (const at::Tensor bias_k = self.find_tensor("bias_k"); bias_k.defined()) {
      extend(bias_k.reshape({1, heads, 1, -1}), self.tensor("bias_v").reshape({1, heads, 1, -1}));
    }
    if (add_zero_attn) {
      const at::Tensor zeros = at::zeros({1, heads, 1, width / heads}, key.options());
      extend(zeros, zeros);
    }

    const double p = self.is_training ? dropout : 0;
    at::Tensor mixed, weights;
    if (inputs.need_weights) {
      const at::Tensor scores = at::matmul(query * std::sqrt(1.0 / (width / heads)), key.transpose(2, 3));
      weights = at::dropout((mask.defined() ? scores + mask : scores).softmax(-1), p, true);
      mixed = at::matmul(weights, value);
    } else {
      mixed = at::scaled_dot_product_attention(query, key, value, mask.defined() ? std::optional(mask) : std::nullopt,
                                               p, is_fused_causal);
    }

    // torch's result lies in memory by position first. That costs a copy, and matters only to a dropout that follows,
    // which must see the same order to draw the same mask from the same seed.
    const bool by_position = is_batch && (!batch_first || p > 0);
    const at::Tensor joined =
        (by_position ? mixed.permute({2, 0, 1, 3}) : mixed.transpose(1, 2)).reshape({batch * length, width});
    at::Tensor output = (*self.child("out_proj")->value)(joined);
    if (is_batch) output = output.unflatten(0, by_position ? std::array{length, batch} : std::array{batch, length});
    if (by_position && batch_first) output = output.transpose(0, 1);
    if (!weights.defined()) return {output};
    if (inputs.average_weights) weights = weights.mean(1);
    return {output, is_batch ? weights : weights.squeeze(0)};
  }

  void check(const Inputs& inputs) const {
    const at::Tensor query = inputs[0], key = inputs[1], value = inputs[2];
    const int64_t rank = query.dim(), batch_dim = batch_first ? 0 : 1;
    if ((rank == 2 || rank == 3) && key.dim() == rank && value.dim() == rank && query.size(-1) == width &&
        key.size(-1) == key_width && value.size(-1) == value_width &&
        key.sizes().slice(0, rank - 1) == value.sizes().slice(0, rank - 1) &&
        (rank == 2 || key.size(batch_dim) == query.size(batch_dim))) {
      return;
    }
    const char* const leading = batch_first ? "[batch, length, " : "[length, batch, ";
    fail(AB_ERROR_VALUE, "attention needs a query ", leading, width, "], a key ", leading, key_width, "] and a value ",
         leading, value_width, "], or all with no batch, but was given ", query.sizes(), ", ", key.sizes(), " and ",
         value.sizes());
  }

  // The query, key and value, each as [batch, head, position, feature].
  std::array<at::Tensor, 3> project(const Layer& self, const Inputs& inputs) const {
    const at::Tensor packed = self.find_tensor("in_proj_weight"), bias = self.find_tensor("in_proj_bias");
    Tensors projected;
    if (packed.defined() && inputs[0].is_same(inputs[1]) && inputs[1].is_same(inputs[2])) {
      projected = at::linear(inputs[0], packed, bias).split_with_sizes({width, width, width}, -1);
    } else {
      const Tensors weights = packed.defined() ? packed.split_with_sizes({width, width, width})
                                               : Tensors{self.tensor("q_proj_weight"), self.tensor("k_proj_weight"),
                                                         self.tensor("v_proj_weight")};
      const Tensors biases = bias.defined() ? bias.split_with_sizes({width, width, width}) : Tensors(3);
      for (size_t i = 0; i < 3; ++i) projected.push_back(at::linear(inputs[i], weights[i], biases[i]));
    }
    const auto by_head = [&](const at::Tensor& whole) {
      const at::Tensor split = (whole.dim() == 2 ? whole.unsqueeze(0) : whole).unflatten(2, {heads, width / heads});
      return batch_first || whole.dim() == 2 ? split.transpose(1, 2) : split.permute({1, 2, 0, 3});
    };
    return {by_head(projected[0]), by_head(projected[1]), by_head(projected[2])};
  }

  // Undefined if nothing is masked.
  at::Tensor merged_mask(const Inputs& inputs, const at::Tensor& query, int64_t keys) const {
    const int64_t batch = query.size(0), length = query.size(2);
    at::Tensor mask = inputs[4];
    if (!mask.defined() && inputs.is_causal) mask = at::ones({length, keys}, query.options().dtype(at::kBool)).triu(1);
    if (mask.defined()) {
      mask = additive(mask, "attention mask", query, {{length, keys}, {batch * heads, length, keys}});
      if (mask.dim() == 3) mask = mask.unflatten(0, {batch, heads});
    }
    if (!inputs[3].defined()) return mask;
    const auto shape = inputs[0].dim() == 3 ? std::vector{batch, keys} : std::vector{keys};
    const at::Tensor padding = additive(inputs[3], "key padding mask", query, {shape}).reshape({batch, 1, 1, keys});
    return mask.defined() ? mask + padding : padding;
  }

  int64_t width, heads, key_width, value_width;
  double dropout;
  bool add_zero_attn, batch_first;
};

LayerRef attention_layer(const Attention& attention, bool bias, bool add_bias_kv) {
  if (attention.width % attention.heads) {
    fail(AB_ERROR_VALUE, "the number of heads, ", attention.heads, ", must divide the width, ", attention.width);
  }
  checked_probability(attention.dropout, "dropout");
  torch::nn::MultiheadAttentionOptions options(attention.width, attention.heads);
  const torch::nn::MultiheadAttentionImpl weights(
      options.bias(bias).add_bias_kv(add_bias_kv).kdim(attention.key_width).vdim(attention.value_width));
  const LayerRef layer = with_weights_of(weights, make_layer("MultiheadAttention", attention, 3, 5));
  layer->value->set_child("out_proj", linear_layer(*weights.out_proj));
  return layer;
}

// An encoder's inputs are src and its masks of pairs and of padding. A decoder's are tgt, memory, the mask of pairs of
// each, and the mask of padding of each.
struct TransformerBlock {
  Tensors operator()(const Layer& self, const Inputs& inputs) const {
    const auto apply = [&](const std::string& child, const at::Tensor& input) {
      return (*self.child(child)->value)(input);
    };
    const auto attend = [&](const char* child, Tensors tensors, bool is_causal) {
      return run_as("MultiheadAttention", *self.child(child)->value,
                    {.tensors = std::move(tensors), .is_causal = is_causal, .need_weights = false})[0];
    };
    at::Tensor x = inputs[0];
    char number = '0';
    const auto add_branch = [&](c10::function_ref<at::Tensor(const at::Tensor&)> branch) {
      const std::string norm = std::string("norm") + ++number, drop = std::string("dropout") + number;
      x = norm_first ? x + apply(drop, branch(apply(norm, x))) : apply(norm, x + apply(drop, branch(x)));
    };
    add_branch([&](const at::Tensor& y) {
      return attend("self_attn", {y, y, y, inputs[is_decoder ? 4 : 2], inputs[is_decoder ? 2 : 1]}, inputs.is_causal);
    });
    if (is_decoder) {
      add_branch([&](const at::Tensor& y) {
        return attend("multihead_attn", {y, inputs[1], inputs[1], inputs[5], inputs[3]}, inputs.memory_is_causal);
      });
    }
    add_branch([&](const at::Tensor& y) {
      const at::Tensor wide = apply("linear1", y);
      // As in torch, a layer can take the function's place.
      const LayerRef own = self.find_child("activation");
      return apply("linear2", apply("dropout", own ? (*own->value)(wide) : is_gelu ? at::gelu(wide) : at::relu(wide)));
    });
    return {x};
  }

  bool is_decoder, norm_first, is_gelu;
};

LayerRef transformer_layer(bool is_decoder, int64_t width, int64_t heads, int64_t inner, double dropout,
                           const char* activation, double eps, bool batch_first, bool norm_first, bool bias) {
  const std::string_view function = in::string(activation, "activation");
  if (function != "relu" && function != "gelu")
    fail(AB_ERROR_VALUE, "argument 'activation' is '", function, "', but must be relu or gelu");
  const Attention attention{
      checked_size(width, "d_model"), checked_size(heads, "nhead"), width, width, dropout, false, batch_first};
  const TransformerBlock block{is_decoder, norm_first, function == "gelu"};
  const LayerRef made = is_decoder ? make_layer("TransformerDecoderLayer", block, 2, 6)
                                   : make_layer("TransformerEncoderLayer", block, 1, 3);
  // In torch's order, which is that of the parameters and of the random numbers that they draw.
  Layer& layer = *made->value;
  layer.set_child("self_attn", attention_layer(attention, bias, false));
  if (is_decoder) layer.set_child("multihead_attn", attention_layer(attention, bias, false));
  layer.set_child("linear1", linear_layer(width, checked_size(inner, "dim_feedforward"), bias));
  layer.set_child("dropout", dropout_layer(dropout, false));
  layer.set_child("linear2", linear_layer(inner, width, bias));
  const int branches = is_decoder ? 3 : 2;
  for (int i = 1; i <= branches; ++i) layer.set_child(c10::str("norm", i), layer_norm_layer({width}, eps, true, bias));
  for (int i = 1; i <= branches; ++i) layer.set_child(c10::str("dropout", i), dropout_layer(dropout, false));
  return made;
}

LayerRef transformer_stack(const char* kind, size_t required, const ab_layer* layers, int length, ab_layer norm) {
  const auto forward = [](const Layer& self, Inputs inputs) {
    for (const auto& member : self.child("layers")->value->members()) {
      if (member->child) inputs.tensors[0] = run_as(self.kind, *member->child->value, inputs)[0];
    }
    const LayerRef last = self.find_child("norm");
    return Tensors{last ? (*last->value)(inputs[0]) : inputs[0]};
  };
  const LayerRef stack = make_layer(kind, forward, required, 3 * required);
  stack->value->set_child("layers", sequence_of("ModuleList", layers, length, nullptr, AB_NONE));
  if (norm) stack->value->set_child("norm", in::shared(norm, "norm"));
  return stack;
}

}  // namespace

ab_error* ab_layer_multihead_attention(ab_layer* result, int64_t embed_dim, int64_t num_heads, double dropout, int bias,
                                       int add_bias_kv, int add_zero_attn, int64_t kdim, int kdim_is_null, int64_t vdim,
                                       int vdim_is_null, int batch_first) {
  return give_layer(__func__, result, [&] {
    const Attention attention{checked_size(embed_dim, "embed_dim"),
                              checked_size(num_heads, "num_heads"),
                              kdim_is_null ? embed_dim : checked_size(kdim, "kdim"),
                              vdim_is_null ? embed_dim : checked_size(vdim, "vdim"),
                              dropout,
                              add_zero_attn != 0,
                              batch_first != 0};
    return attention_layer(attention, bias, add_bias_kv);
  });
}

ab_error* ab_layer_transformer_encoder_layer(ab_layer* result, int64_t d_model, int64_t nhead, int64_t dim_feedforward,
                                             double dropout, const char* activation, double layer_norm_eps,
                                             int batch_first, int norm_first, int bias) {
  return give_layer(__func__, result, [&] {
    return transformer_layer(false, d_model, nhead, dim_feedforward, dropout, activation, layer_norm_eps, batch_first,
                             norm_first, bias);
  });
}

ab_error* ab_layer_transformer_decoder_layer(ab_layer* result, int64_t d_model, int64_t nhead, int64_t dim_feedforward,
                                             double dropout, const char* activation, double layer_norm_eps,
                                             int batch_first, int norm_first, int bias) {
  return give_layer(__func__, result, [&] {
    return transformer_layer(true, d_model, nhead, dim_feedforward, dropout, activation, layer_norm_eps, batch_first,
                             norm_first, bias);
  });
}

ab_error* ab_layer_transformer_encoder(ab_layer* result, const ab_layer* layers, int layers_len, ab_layer norm) {
  return give_layer(__func__, result,
                    [&] { return transformer_stack("TransformerEncoder", 1, layers, layers_len, norm); });
}

ab_error* ab_layer_transformer_decoder(ab_layer* result, const ab_layer* layers, int layers_len, ab_layer norm) {
  return give_layer(__func__, result,
                    [&] { return transformer_stack("TransformerDecoder", 2, layers, layers_len, norm); });
}

ab_error* ab_layer_attend(ab_tensor* output, ab_tensor* weights, ab_layer self, ab_tensor query, ab_tensor key,
                          ab_tensor value, ab_tensor key_padding_mask, int need_weights, ab_tensor attn_mask,
                          int average_attn_weights, int is_causal) {
  return guarded(__func__, [&] {
    Tensors results =
        run_as("MultiheadAttention", in::object(self, "self"),
               {.tensors = {in::tensor(query, "query"), in::tensor(key, "key"), in::tensor(value, "value"),
                            given_or_undefined(key_padding_mask, "key_padding_mask"),
                            given_or_undefined(attn_mask, "attn_mask")},
                .is_causal = is_causal != 0,
                .need_weights = need_weights != 0,
                .average_weights = average_attn_weights != 0});
    results.resize(2);
    give(std::tuple(results[0], results[1]), out::Tensor(output), out::Tensor(weights));
  });
}

ab_error* ab_layer_encode(ab_tensor* result, ab_layer self, ab_tensor src, ab_tensor src_mask,
                          ab_tensor src_key_padding_mask, int is_causal) {
  return guarded(__func__, [&] {
    const Inputs inputs{{in::tensor(src, "src"), given_or_undefined(src_mask, "src_mask"),
                         given_or_undefined(src_key_padding_mask, "src_key_padding_mask")},
                        is_causal != 0};
    give(run_as("TransformerEncoder", in::object(self, "self"), inputs)[0], out::Tensor(result));
  });
}

ab_error* ab_layer_decode(ab_tensor* result, ab_layer self, ab_tensor tgt, ab_tensor memory, ab_tensor tgt_mask,
                          ab_tensor memory_mask, ab_tensor tgt_key_padding_mask, ab_tensor memory_key_padding_mask,
                          int tgt_is_causal, int memory_is_causal) {
  return guarded(__func__, [&] {
    const Inputs inputs{{in::tensor(tgt, "tgt"), in::tensor(memory, "memory"), given_or_undefined(tgt_mask, "tgt_mask"),
                         given_or_undefined(memory_mask, "memory_mask"),
                         given_or_undefined(tgt_key_padding_mask, "tgt_key_padding_mask"),
                         given_or_undefined(memory_key_padding_mask, "memory_key_padding_mask")},
                        tgt_is_causal != 0,
                        memory_is_causal != 0};
    give(run_as("TransformerDecoder", in::object(self, "self"), inputs)[0], out::Tensor(result));
  });
}
