#include "core/training/optimizer.h"

#include <ATen/ATen.h>
#include <ATen/autocast_mode.h>

#include <unordered_set>

#include "core/printing.h"

namespace ab::training {
namespace {

using c10::IValue;

// torch.optim keeps the two as one pair, "betas".
bool is_beta(std::string_view name) { return name.starts_with("beta"); }

c10::impl::GenericDict save_options(const Rule& rule, const Options& options) {
  c10::impl::GenericDict saved = make_dict();
  for (const auto& [name, range] : rule.options) {
    if (is_beta(name)) {
      saved.insert("betas", make_tuple({options.at("beta1"), options.at("beta2")}));
    } else {
      saved.insert(name, range == Range::kFlag ? IValue(options.at(name) != 0) : IValue(options.at(name)));
    }
  }
  return saved;
}

Options load_options(const Rule& rule, Options options, const IValue& saved, const std::string& what) {
  for (const auto& [name, range] : rule.options) {
    const char* key = is_beta(name) ? "betas" : name;
    IValue value = find_item(saved, key, what);
    // Older releases of torch have fewer flags.
    if (value.isNone() && range == Range::kFlag) continue;
    if (value.isNone()) fail(AB_ERROR_VALUE, what, " has no '", key, "', so it is not ", rule.name, "'s");
    const std::string place = c10::str("'", key, "' of ", what);
    if (is_beta(name)) {
      const std::vector<IValue> pair = items_of(value, place);
      if (pair.size() != 2) fail(AB_ERROR_VALUE, place, " is not a pair");
      value = pair[name == std::string_view("beta2")];
    }
    options[name] = number_of(value, place);
  }
  check_options(rule, options);
  return options;
}

State load_state(const Rule& rule, const IValue& saved, const at::Tensor& parameter, const std::string& what) {
  State state;
  if (saved.isNone()) return state;
  if (!saved.isGenericDict()) fail(AB_ERROR_TYPE, what, " is ", kind_name(saved), ", not a dict");
  for (const auto& entry : saved.toGenericDict()) {
    const std::string name = key_text(entry.key()), place = c10::str("'", name, "' in ", what);
    if (std::find(rule.state.begin(), rule.state.end(), name) == rule.state.end()) {
      fail(AB_ERROR_VALUE, place, " is no part of ", rule.name, "'s state");
    }
    const IValue value = entry.value();
    if (value.isNone()) continue;
    if (name == "step") {
      state[name] = at::full({}, number_of(value, place), at::TensorOptions(at::kFloat).device(parameter.device()));
      continue;
    }
    if (!value.isTensor()) fail(AB_ERROR_TYPE, place, " is ", kind_name(value), ", not a tensor");
    const at::Tensor& tensor = value.toTensor();
    if (tensor.sizes() != parameter.sizes()) {
      fail(AB_ERROR_VALUE, place, " has shape ", tensor.sizes(), ", but the parameter has ", parameter.sizes());
    }
    const at::Tensor dense = tensor.layout() == at::kStrided ? tensor : tensor.to_dense();
    state[name] = dense.to(parameter.options(), false, /*copy=*/true).contiguous();
  }
  return state;
}

}  // namespace

Optimizer::Optimizer(const Rule& rule, Options defaults, at::TensorList parameters)
    : rule_(rule), defaults_(std::move(defaults)) {
  check_options(rule_, defaults_);
  if (parameters.empty()) fail(AB_ERROR_VALUE, "argument 'parameters' is empty");
  add_group(parameters);
}

int64_t Optimizer::add_group(at::TensorList given) {
  const std::lock_guard lock(mutex_);
  std::unordered_set<c10::TensorImpl*> seen;
  for (const at::Tensor& parameter : parameters()) seen.insert(parameter.unsafeGetTensorImpl());
  for (const at::Tensor& parameter : given) {
    const char* fault = !seen.insert(parameter.unsafeGetTensorImpl()).second ? "is in the optimiser already"
                        : !parameter.is_leaf() && !parameter.retains_grad()  ? "is not a leaf: detach it first"
                        : parameter.layout() != at::kStrided                 ? "is not dense"
                                                                             : nullptr;
    if (fault) fail(AB_ERROR_VALUE, "element ", &parameter - given.data(), " of argument 'parameters' ", fault);
  }
  groups_.push_back({defaults_, given.vec(), std::vector<State>(given.size())});
  return std::ssize(groups_) - 1;
}

int64_t Optimizer::group_count() const {
  const std::lock_guard lock(mutex_);
  return std::ssize(groups_);
}

Tensors Optimizer::parameters(std::optional<int64_t> group) const {
  const std::lock_guard lock(mutex_);
  Tensors all;
  for (auto [at, end] = select(group); at < end; ++at) {
    all.insert(all.end(), groups_[at].parameters.begin(), groups_[at].parameters.end());
  }
  return all;
}

double Optimizer::option(std::string_view name, int64_t group) const {
  const std::lock_guard lock(mutex_);
  check_name(name);
  return groups_[select(group).first].options.find(name)->second;
}

void Optimizer::set_option(std::string_view name, double value, std::optional<int64_t> group) {
  const std::lock_guard lock(mutex_);
  check_name(name);
  const auto [first, end] = select(group);
  std::vector<Options> changed;
  for (size_t at = first; at < end; ++at) {
    changed.emplace_back(groups_[at].options).find(name)->second = value;
    check_options(rule_, changed.back());
  }
  for (size_t at = first; at < end; ++at) groups_[at].options = std::move(changed[at - first]);
}

void Optimizer::step() {
  const std::lock_guard lock(mutex_);
  const at::NoGradGuard no_grad;
  const c10::impl::ExcludeDispatchKeyGuard no_autocast(c10::autocast_dispatch_keyset);
  // All is checked before anything changes.
  std::vector<std::pair<Batch, Options>> work;
  for (Group& group : groups_) {
    for (const std::vector<size_t>& alike : by_device_and_dtype(group.parameters)) {
      Batch batch;
      for (const size_t i : alike) {
        const at::Tensor &parameter = group.parameters[i], &gradient = parameter.grad();
        if (!gradient.defined()) continue;
        const auto refuse = [&](const auto&... cause) {
          fail(AB_ERROR_VALUE, "parameter ", i, " of group ", &group - groups_.data(), " ", cause...);
        };
        if (gradient.layout() != at::kStrided && !rule_.takes_sparse)
          refuse("has a sparse gradient, which ", rule_.name, " cannot use");
        // The fused kernels check none of this, and a tensor can be resized or given other data.
        const auto check_fit = [&](const at::Tensor& other, std::string_view name) {
          if (other.sizes() == parameter.sizes() && other.dtype() == parameter.dtype() &&
              other.device() == parameter.device())
            return;
          refuse("has ", tensor_details(parameter), ", but its ", name, " has ", tensor_details(other));
        };
        check_fit(gradient, "gradient");
        for (const auto& [name, tensor] : group.states[i]) {
          if (name != "step" && tensor.defined()) check_fit(tensor, name);
        }
        batch.parameters.push_back(parameter);
        batch.gradients.push_back(gradient.resolve_conj());
        batch.states.push_back(&group.states[i]);
      }
      if (!batch.parameters.empty()) work.emplace_back(std::move(batch), group.options);
    }
  }
  for (const auto& [batch, options] : work) rule_.update(batch, options);
  // Within an autocast scope, the casts of the old weights would be used again.
  at::autocast::clear_cache();
}

IValue Optimizer::state_dict() const {
  const std::lock_guard lock(mutex_);
  c10::impl::GenericDict states = make_dict(), all = make_dict();
  std::vector<IValue> groups;
  int64_t number = 0;
  for (const Group& group : groups_) {
    std::vector<IValue> numbers;
    for (const State& state : group.states) {
      c10::impl::GenericDict copy = make_dict();
      for (const std::string& name : rule_.state) {
        const auto found = state.find(name);
        if (found == state.end() || !found->second.defined()) continue;
        copy.insert(name, name == "step" ? found->second.cpu().clone() : found->second.clone());
      }
      if (!copy.empty()) states.insert(number, copy);
      numbers.emplace_back(number++);
    }
    const c10::impl::GenericDict saved = save_options(rule_, group.options);
    saved.insert("params", make_list(numbers));
    groups.emplace_back(saved);
  }
  all.insert("state", states);
  all.insert("param_groups", make_list(groups));
  return all;
}

void Optimizer::load_state_dict(const IValue& saved) {
  const std::lock_guard lock(mutex_);
  const at::NoGradGuard no_grad;
  const IValue states = find_item(saved, "state", "argument 'state'");
  const std::vector<IValue> groups =
      items_of(find_item(saved, "param_groups", "argument 'state'"), "its 'param_groups'");
  if (groups.size() != groups_.size()) {
    fail(AB_ERROR_VALUE, "the state has ", groups.size(), " groups, but the optimiser has ", groups_.size());
  }
  std::vector<Group> loaded = groups_;
  for (size_t at = 0; at < groups.size(); ++at) {
    Group& group = loaded[at];
    const std::string what = c10::str("group ", at, " of the state");
    group.options = load_options(rule_, group.options, groups[at], what);
    const std::vector<IValue> keys = items_of(find_item(groups[at], "params", what), "'params' of " + what);
    if (keys.size() != group.parameters.size()) {
      fail(AB_ERROR_VALUE, what, " has ", keys.size(), " parameters, but the optimiser's has ",
           group.parameters.size());
    }
    for (size_t i = 0; i < keys.size(); ++i) {
      if (!keys[i].isInt() && !keys[i].isString())
        fail(AB_ERROR_TYPE, "'params' of ", what, " holds ", kind_name(keys[i]));
      group.states[i] = load_state(rule_, find_item(states, keys[i], "its 'state'"), group.parameters[i],
                                   "the state of parameter " + key_text(keys[i]));
    }
  }
  groups_ = std::move(loaded);
}

std::pair<size_t, size_t> Optimizer::select(std::optional<int64_t> group) const {
  if (!group) return {0, groups_.size()};
  if (*group < 0 || *group >= std::ssize(groups_)) {
    fail(AB_ERROR_INDEX, "argument 'group' is ", *group, ", but the optimiser has ", groups_.size(), " groups");
  }
  return {*group, *group + 1};
}

void Optimizer::check_name(std::string_view name) const {
  if (defaults_.contains(name)) return;
  std::vector<std::string> names;
  for (const auto& option : rule_.options) names.emplace_back(option.first);
  fail(AB_ERROR_VALUE, rule_.name, " has no option '", name, "', only ", c10::Join(", ", names));
}

}  // namespace ab::training
