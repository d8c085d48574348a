#include "core/training/rules.h"

#include <ATen/ATen.h>

#include "core/error.h"

namespace ab::training {
namespace {

// One entry of every parameter's state, begun as zeros.
Tensors buffers(const Batch& batch, const char* name) {
  Tensors found;
  for (size_t i = 0; i < batch.states.size(); ++i) {
    at::Tensor& buffer = (*batch.states[i])[name];
    if (!buffer.defined()) buffer = at::zeros_like(batch.parameters[i], at::MemoryFormat::Contiguous);
    found.push_back(as_real(buffer));
  }
  return found;
}

Tensors reals(const Tensors& tensors) {
  Tensors found;
  std::transform(tensors.begin(), tensors.end(), std::back_inserter(found), as_real);
  return found;
}

// The count is on the parameter's device, where the fused kernels read it.
Tensors count_step(const Batch& batch) {
  Tensors steps;
  for (State* state : batch.states) {
    at::Tensor& step = (*state)["step"];
    if (!step.defined()) step = at::zeros({}, at::TensorOptions(at::kFloat).device(batch.parameters[0].device()));
    steps.push_back(step);
  }
  at::_foreach_add_(steps, 1);
  return steps;
}

Tensors descent(const Batch& batch, const Options& options) {
  Tensors gradients = options.at("maximize") ? at::_foreach_neg(batch.gradients) : batch.gradients;
  const double decay = options.at("weight_decay");
  return decay == 0 ? gradients : at::_foreach_add(gradients, batch.parameters, decay);
}

void update_sgd(const Batch& batch, const Options& options) {
  Tensors direction = descent(batch, options);
  if (const double momentum = options.at("momentum")) {
    Tensors velocities, going, pushes;
    for (size_t i = 0; i < direction.size(); ++i) {
      at::Tensor& velocity = (*batch.states[i])["momentum_buffer"];
      if (velocity.defined()) {
        going.push_back(velocity);
        pushes.push_back(direction[i]);
      } else {
        velocity = direction[i].clone();
      }
      velocities.push_back(velocity);
    }
    if (!going.empty()) {
      at::_foreach_mul_(going, momentum);
      at::_foreach_add_(going, pushes, 1 - options.at("dampening"));
    }
    direction = options.at("nesterov") ? at::_foreach_add(direction, velocities, momentum) : velocities;
  }
  at::_foreach_add_(batch.parameters, direction, -options.at("lr"));
}

void update_adam(const Batch& batch, const Options& options) {
  // The fused kernels walk each tensor's memory in order, whatever its strides.
  const Tensors originals = reals(batch.parameters);
  Tensors parameters, gradients;
  for (size_t i = 0; i < originals.size(); ++i) {
    parameters.push_back(originals[i].contiguous());
    gradients.push_back(as_real(batch.gradients[i]).contiguous());
  }
  const bool amsgrad = options.at("amsgrad");
  const auto fused =
      options.at("decoupled_weight_decay") ? at::_ops::_fused_adamw_::call : at::_ops::_fused_adam_::call;
  fused(parameters, gradients, buffers(batch, "exp_avg"), buffers(batch, "exp_avg_sq"),
        amsgrad ? buffers(batch, "max_exp_avg_sq") : Tensors(), count_step(batch), options.at("lr"),
        options.at("beta1"), options.at("beta2"), options.at("weight_decay"), options.at("eps"), amsgrad,
        options.at("maximize"), {}, {});
  for (size_t i = 0; i < originals.size(); ++i) {
    if (!parameters[i].is_same(originals[i])) originals[i].copy_(parameters[i]);
    // The fused kernels do not, and autograd would then miss that a saved parameter has changed.
    if (!originals[i].is_inference()) originals[i].unsafeGetTensorImpl()->bump_version();
  }
}

void update_rmsprop(const Batch& batch, const Options& options) {
  count_step(batch);
  const double alpha = options.at("alpha"), lr = options.at("lr");
  const Tensors parameters = reals(batch.parameters), gradients = reals(descent(batch, options));
  const Tensors squares = buffers(batch, "square_avg");
  at::_foreach_mul_(squares, alpha);
  at::_foreach_addcmul_(squares, gradients, gradients, 1 - alpha);
  Tensors spreads;
  if (options.at("centered")) {
    const Tensors means = buffers(batch, "grad_avg");
    at::_foreach_lerp_(means, gradients, 1 - alpha);
    spreads = at::_foreach_addcmul(squares, means, means, -1);
    at::_foreach_sqrt_(spreads);
  } else {
    spreads = at::_foreach_sqrt(squares);
  }
  at::_foreach_add_(spreads, options.at("eps"));
  if (options.at("momentum") == 0) return at::_foreach_addcdiv_(parameters, gradients, spreads, -lr);
  const Tensors velocities = buffers(batch, "momentum_buffer");
  at::_foreach_mul_(velocities, options.at("momentum"));
  at::_foreach_addcdiv_(velocities, gradients, spreads);
  at::_foreach_add_(parameters, velocities, -lr);
}

using enum Range;

}  // namespace

const Rule kSgd{"SGD",
                {{"lr", kNotNegative},
                 {"momentum", kNotNegative},
                 {"dampening", kAny},
                 {"weight_decay", kNotNegative},
                 {"nesterov", kFlag},
                 {"maximize", kFlag}},
                {"momentum_buffer"},
                true,
                update_sgd};

const Rule kAdam{"Adam",
                 {{"lr", kNotNegative},
                  {"beta1", kBelowOne},
                  {"beta2", kBelowOne},
                  {"eps", kNotNegative},
                  {"weight_decay", kNotNegative},
                  {"amsgrad", kFlag},
                  {"maximize", kFlag},
                  {"decoupled_weight_decay", kFlag}},
                 {"step", "exp_avg", "exp_avg_sq", "max_exp_avg_sq"},
                 false,
                 update_adam};

const Rule kRmsprop{"RMSprop",
                    {{"lr", kNotNegative},
                     {"alpha", kNotNegative},
                     {"eps", kNotNegative},
                     {"weight_decay", kNotNegative},
                     {"momentum", kNotNegative},
                     {"centered", kFlag},
                     {"maximize", kFlag}},
                    {"step", "square_avg", "momentum_buffer", "grad_avg"},
                    false,
                    update_rmsprop};

void check_options(const Rule& rule, const Options& options) {
  for (const auto& [name, range] : rule.options) {
    const double value = options.at(name);
    const char* need = !std::isfinite(value)                             ? "a finite number"
                       : range == kFlag && value != 0 && value != 1      ? "0 or 1"
                       : range == kNotNegative && value < 0              ? "0 or more"
                       : range == kBelowOne && (value < 0 || value >= 1) ? "from 0 to below 1"
                                                                         : nullptr;
    if (need) fail(AB_ERROR_VALUE, rule.name, "'s '", name, "' is ", value, ", but must be ", need);
  }
  if (&rule == &kSgd && options.at("nesterov") && (options.at("momentum") == 0 || options.at("dampening") != 0)) {
    fail(AB_ERROR_VALUE, "SGD's 'nesterov' needs a 'momentum' and no 'dampening'");
  }
}

std::vector<std::vector<size_t>> by_device_and_dtype(const Tensors& tensors) {
  std::vector<std::vector<size_t>> groups;
  for (size_t i = 0; i < tensors.size(); ++i) {
    const auto alike = std::find_if(groups.begin(), groups.end(), [&](const std::vector<size_t>& group) {
      return tensors[group[0]].device() == tensors[i].device() && tensors[group[0]].dtype() == tensors[i].dtype();
    });
    (alike == groups.end() ? groups.emplace_back() : *alike).push_back(i);
  }
  return groups;
}

}  // namespace ab::training
