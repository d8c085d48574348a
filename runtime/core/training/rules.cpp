#include "core/training/rules.h"

#include <ATen/ATen.h>

#include "core/compat.h"
#include "core/devices/backend.h"
#include "core/handles/error.h"

namespace ab::training {
namespace {

void check_can_begin_state(const at::Tensor& parameter) {
  if (!is_capturing(parameter.device())) return;
  fail(AB_ERROR_RUNTIME, "each replay of this step would reset the optimiser's state: take a step before the capture");
}

// One entry of every parameter's state, begun as zeros.
Tensors buffers(const Batch& batch, const char* name) {
  Tensors found;
  for (size_t i = 0; i < batch.states.size(); ++i) {
    at::Tensor& buffer = (*batch.states[i])[name];
    if (!buffer.defined()) {
      check_can_begin_state(batch.parameters[i]);
      buffer = at::zeros_like(batch.parameters[i], at::MemoryFormat::Contiguous);
    } else if (!buffer.is_contiguous()) {
      buffer = buffer.contiguous();
    }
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
    if (!step.defined()) {
      check_can_begin_state(batch.parameters[0]);
      step = at::zeros({}, at::TensorOptions(at::kFloat).device(batch.parameters[0].device()));
    }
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

at::Tensor device_lr(const Batch& batch, const Options& options) {
  return options.device_lr.to(batch.parameters[0].device()).reshape({});
}

// parameters -= lr * directions / spreads. It may overwrite the spreads.
void descend(const Batch& batch, const Options& options, const Tensors& directions, const Tensors& spreads) {
  const bool on_device = options.device_lr.defined();
  if (on_device) at::_foreach_div_(spreads, device_lr(batch, options));
  at::_foreach_addcdiv_(reals(batch.parameters), directions, spreads, on_device ? -1 : -options.at("lr"));
}

// Calls kernel(parameters, gradients). The fused kernels walk each tensor's memory in order, whatever its strides.
template <class Kernel>
void run_fused(const Batch& batch, Kernel kernel) {
  const Tensors originals = reals(batch.parameters);
  Tensors parameters, gradients;
  for (size_t i = 0; i < originals.size(); ++i) {
    parameters.push_back(originals[i].contiguous());
    gradients.push_back(as_real(batch.gradients[i]).contiguous());
  }
  kernel(parameters, gradients);
  for (size_t i = 0; i < originals.size(); ++i) {
    if (!parameters[i].is_same(originals[i])) originals[i].copy_(parameters[i]);
    // The fused kernels do not bump the version, and autograd would then miss that a saved parameter has changed.
    if (!originals[i].is_inference()) originals[i].unsafeGetTensorImpl()->bump_version();
  }
}

void update_sgd_fused(const Batch& batch, const Options& options) {
  const double momentum = options.at("momentum");
  Batch going, beginning;
  for (size_t i = 0; i < batch.states.size(); ++i) {
    at::Tensor& velocity = (*batch.states[i])["momentum_buffer"];
    if (velocity.defined() && velocity.is_sparse()) velocity = velocity.to_dense();
    (velocity.defined() ? going : beginning).add(batch.parameters[i], batch.gradients[i], batch.states[i]);
  }
  for (const Batch* part : {&beginning, &going}) {
    if (part->parameters.empty()) continue;
    run_fused(*part, [&](const Tensors& parameters, const Tensors& gradients) {
      at::_fused_sgd_(parameters, gradients, momentum ? buffers(*part, "momentum_buffer") : Tensors(),
                      options.at("weight_decay"), momentum, options.at("lr"), options.at("dampening"),
                      options.at("nesterov"), options.at("maximize"), /*is_first_step=*/part == &beginning);
    });
  }
}

void update_sgd(const Batch& batch, const Options& options) {
  if (options.chose("fused", true)) return update_sgd_fused(batch, options);
  Tensors direction = descent(batch, options);
  if (const double momentum = options.at("momentum")) {
    Tensors velocities, going, pushes;
    for (size_t i = 0; i < direction.size(); ++i) {
      at::Tensor& velocity = (*batch.states[i])["momentum_buffer"];
      if (velocity.defined()) {
        going.push_back(velocity);
        pushes.push_back(direction[i]);
      } else {
        check_can_begin_state(batch.parameters[i]);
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

void update_adam_fused(const Batch& batch, const Options& options) {
  const bool amsgrad = options.at("amsgrad"), decoupled = options.at("decoupled_weight_decay");
  const Tensors means = buffers(batch, "exp_avg"), squares = buffers(batch, "exp_avg_sq");
  const Tensors peaks = amsgrad ? buffers(batch, "max_exp_avg_sq") : Tensors();
  run_fused(batch, [&](const Tensors& parameters, const Tensors& gradients) {
    const auto call = [&](auto kernel, const auto& lr) {
      kernel(parameters, gradients, means, squares, peaks, count_step(batch), lr, options.at("beta1"),
             options.at("beta2"), options.at("weight_decay"), options.at("eps"), amsgrad, options.at("maximize"), {},
             {});
    };
    namespace ops = at::_ops;
    if (options.device_lr.defined()) {
      call(decoupled ? ops::_fused_adamw__tensor_lr::call : ops::_fused_adam__tensor_lr::call,
           device_lr(batch, options).to(at::kFloat));
    } else {
      call(decoupled ? ops::_fused_adamw_::call : ops::_fused_adam_::call, options.at("lr"));
    }
  });
}

// 1 - beta ** step for each parameter, computed on the device so that the host need not wait for it.
Tensors bias_corrections(const Tensors& steps, double beta, at::ScalarType dtype) {
  const at::Tensor counts = at::stack(steps).to(c10::promoteTypes(dtype, at::kFloat));
  return (counts * std::log(beta)).expm1().neg().unbind();
}

void update_adam(const Batch& batch, const Options& options) {
  const bool has_chosen = options.numbers.contains("fused") || options.numbers.contains("foreach");
  // An Ascend card has a fused AdamW, but would run the fused Adam on the host.
  const bool has_kernel = options.at("decoupled_weight_decay") || !batch.parameters[0].is_privateuseone();
  if (has_chosen ? options.chose("fused", true) : has_kernel) return update_adam_fused(batch, options);
  const double beta1 = options.at("beta1"), beta2 = options.at("beta2"), decay = options.at("weight_decay");
  const Tensors means = buffers(batch, "exp_avg"), squares = buffers(batch, "exp_avg_sq"), steps = count_step(batch);
  Options coupled = options;
  if (options.at("decoupled_weight_decay") && decay != 0) {
    coupled.numbers["weight_decay"] = 0;
    if (options.device_lr.defined()) {
      at::_foreach_mul_(batch.parameters, 1 - device_lr(batch, options) * decay);
    } else {
      at::_foreach_mul_(batch.parameters, 1 - options.at("lr") * decay);
    }
  }
  const Tensors gradients = reals(descent(batch, coupled));
  at::_foreach_lerp_(means, gradients, 1 - beta1);
  at::_foreach_mul_(squares, beta2);
  at::_foreach_addcmul_(squares, gradients, gradients, 1 - beta2);
  const Tensors peaks = options.at("amsgrad") ? buffers(batch, "max_exp_avg_sq") : squares;
  if (options.at("amsgrad")) at::_foreach_maximum_(peaks, squares);
  const at::ScalarType dtype = means[0].scalar_type();
  const Tensors spreads = at::_foreach_sqrt(peaks);
  at::_foreach_div_(spreads, at::_foreach_sqrt(bias_corrections(steps, beta2, dtype)));
  at::_foreach_add_(spreads, options.at("eps"));
  at::_foreach_mul_(spreads, bias_corrections(steps, beta1, dtype));
  descend(batch, options, means, spreads);
}

void update_rmsprop(const Batch& batch, const Options& options) {
  count_step(batch);
  const double alpha = options.at("alpha");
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
  if (options.at("momentum") == 0) return descend(batch, options, gradients, spreads);
  const Tensors velocities = buffers(batch, "momentum_buffer");
  at::_foreach_mul_(velocities, options.at("momentum"));
  at::_foreach_addcdiv_(velocities, gradients, spreads);
  if (!options.device_lr.defined()) return at::_foreach_add_(parameters, velocities, -options.at("lr"));
  at::_foreach_sub_(parameters, at::_foreach_mul(velocities, device_lr(batch, options)));
}

using enum Range;

}  // namespace

const Rule kSgd{"SGD",
                {{"lr", kNotNegative},
                 {"momentum", kNotNegative},
                 {"dampening", kAny},
                 {"weight_decay", kNotNegative},
                 {"nesterov", kFlag},
                 {"maximize", kFlag},
                 {"foreach", kChoice},
                 {"differentiable", kFlag},
                 {"fused", kChoice}},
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
                  {"decoupled_weight_decay", kFlag},
                  {"foreach", kChoice},
                  {"capturable", kFlag},
                  {"differentiable", kFlag},
                  {"fused", kChoice}},
                 {"step", "exp_avg", "exp_avg_sq", "max_exp_avg_sq"},
                 false,
                 update_adam};

const Rule kAdamW{"AdamW", kAdam.options, kAdam.state, false, update_adam};

const Rule kRmsprop{"RMSprop",
                    {{"lr", kNotNegative},
                     {"alpha", kNotNegative},
                     {"eps", kNotNegative},
                     {"weight_decay", kNotNegative},
                     {"momentum", kNotNegative},
                     {"centered", kFlag},
                     {"maximize", kFlag},
                     {"foreach", kChoice},
                     {"capturable", kFlag},
                     {"differentiable", kFlag}},
                    {"step", "square_avg", "momentum_buffer", "grad_avg"},
                    false,
                    update_rmsprop};

bool is_capturing(c10::Device device) {
  if (device.is_cpu() || device.is_meta()) return false;
  const auto* guard = c10::impl::getDeviceGuardImpl(device.type());
  const c10::Stream stream = guard->getStream(device);
#if AB_TORCH_SINCE(2, 12)
  if (guard->isStreamCapturing(stream)) return true;
#endif
  // c10 answers false for a backend that cannot tell, such as torch_npu.
  return is_origin_of_capture(stream);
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
