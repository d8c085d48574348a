// An optimiser's state in torch.optim's format.
#include <ATen/ATen.h>

#include "core/training/optimizer.h"

namespace ab::training {
namespace {

using c10::IValue;

// Without `copy`, a saved tensor that needs no conversion is used as the state directly.
State read_state(const Rule& rule, const IValue& saved, const at::Tensor& parameter, bool copy,
                 const std::string& what) {
  State state;
  if (!saved.isGenericDict()) fail(AB_ERROR_TYPE, what, " is ", kind_name(saved), ", not a dict");
  for (const auto& entry : saved.toGenericDict()) {
    const std::string name = key_text(entry.key()), place = c10::str("'", name, "' in ", what);
    if (std::find(rule.state.begin(), rule.state.end(), name) == rule.state.end()) {
      fail(AB_ERROR_VALUE, place, " is no part of ", rule.name, "'s state");
    }
    const IValue value = entry.value();
    if (value.isNone()) continue;
    if (name == "step") {
      const auto options = at::TensorOptions(at::kFloat).device(parameter.device());
      state[name] = value.isTensor() && value.toTensor().dim() == 0 ? value.toTensor().detach().to(options, false, copy)
                                                                    : at::full({}, number_of(value, place), options);
      continue;
    }
    if (!value.isTensor()) fail(AB_ERROR_TYPE, place, " is ", kind_name(value), ", not a tensor");
    const at::Tensor& tensor = value.toTensor();
    if (tensor.sizes() != parameter.sizes()) {
      fail(AB_ERROR_VALUE, place, " has shape ", tensor.sizes(), ", but the parameter has ", parameter.sizes());
    }
    const at::Tensor dense = tensor.layout() == at::kStrided ? tensor.detach() : tensor.to_dense();
    state[name] = dense.to(parameter.options(), false, copy);
  }
  return state;
}

c10::impl::GenericDict state_entries(const Rule& rule, const State& state) {
  c10::impl::GenericDict entries = make_dict();
  for (const std::string& name : rule.state) {
    const auto found = state.find(name);
    if (found != state.end() && found->second.defined()) entries.insert(name, found->second);
  }
  return entries;
}

// A group's "param_names", if it has one for each of `count` parameters.
std::vector<std::string> parameter_names(const Entries& entries, size_t count) {
  const IValue listed = find_item(entries, "param_names", "");
  if (!listed.isList() && !listed.isTuple()) return {};
  std::vector<std::string> names;
  for (const IValue& name : items_of(listed, "")) {
    if (name.isString()) names.push_back(name.toStringRef());
  }
  return names.size() == count ? names : std::vector<std::string>();
}

// Where each of our names is among the saved ones, if those are the same names in any order.
std::optional<std::vector<size_t>> match_names(const std::vector<std::string>& ours,
                                               const std::vector<std::string>& saved) {
  if (ours.empty() || ours.size() != saved.size()) return {};
  std::unordered_map<std::string_view, size_t> unmatched;
  for (size_t i = 0; i < saved.size(); ++i) unmatched.emplace(saved[i], i);
  std::vector<size_t> positions;
  for (const std::string& name : ours) {
    const auto found = unmatched.extract(name);
    if (!found) return {};
    positions.push_back(found.mapped());
  }
  return positions;
}

}  // namespace

IValue Optimizer::parameter_state(const at::Tensor& parameter) const {
  const std::lock_guard lock(mutex_);
  return state_entries(rule_, state_of(parameter));
}

void Optimizer::set_parameter_state(const at::Tensor& parameter, const IValue& state) {
  const std::lock_guard lock(mutex_);
  const at::NoGradGuard no_grad;
  state_of(parameter) = read_state(rule_, state, parameter, /*copy=*/false, "argument 'state'");
}

IValue Optimizer::state_dict() const {
  const std::lock_guard lock(mutex_);
  c10::impl::GenericDict states = make_dict(), all = make_dict();
  std::vector<IValue> groups;
  int64_t count = 0;
  for (const Group& group : groups_) {
    // As in torch, a repeated parameter has the number of its last place.
    std::unordered_map<const c10::TensorImpl*, int64_t> number;
    for (const at::Tensor& parameter : group.parameters) number[parameter.unsafeGetTensorImpl()] = count++;
    for (const size_t i : group.distinct) {
      const c10::impl::GenericDict state = state_entries(rule_, state_of(group.parameters[i]));
      for (const auto& entry : state) {
        const at::Tensor tensor = entry.value().toTensor();
        // A second copy on the device might not fit there.
        entry.setValue(tensor.is_cpu() || tensor.is_meta() ? tensor.clone() : tensor.cpu());
      }
      if (!state.empty()) states.insert(number[group.parameters[i].unsafeGetTensorImpl()], state);
    }
    std::vector<IValue> numbers;
    for (const at::Tensor& parameter : group.parameters) numbers.emplace_back(number[parameter.unsafeGetTensorImpl()]);
    const Entries saved = detached(group.entries);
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
  const IValue saved_states = find_item(saved, "state", "argument 'state'");
  const std::vector<IValue> saved_groups =
      items_of(find_item(saved, "param_groups", "argument 'state'"), "its 'param_groups'");
  if (saved_groups.size() != groups_.size()) {
    fail(AB_ERROR_VALUE, "the state has ", saved_groups.size(), " groups, but the optimiser has ", groups_.size());
  }
  std::vector<Entries> loaded;
  std::unordered_map<const c10::TensorImpl*, State> states;
  for (size_t at = 0; at < saved_groups.size(); ++at) {
    const Group group = groups_[at];
    const std::string what = c10::str("group ", at, " of the state");
    const Entries& entries = loaded.emplace_back(detached(completed(rule_, saved_groups[at], what)));
    const std::vector<IValue> keys = items_of(find_item(saved_groups[at], "params", what), "'params' of " + what);
    // torch's Module.parameters() lists a tied parameter once, where a dict of weights has it under each name.
    const bool lists_once = keys.size() != group.parameters.size();
    if (lists_once && keys.size() != group.distinct.size()) {
      fail(AB_ERROR_VALUE, what, " has ", keys.size(), " parameters, but the optimiser's has ",
           group.parameters.size());
    }
    const auto position = [&](size_t i) { return lists_once ? group.distinct[i] : i; };
    const std::vector<std::string> all_names = parameter_names(group.entries, group.parameters.size());
    std::vector<std::string> names;
    for (size_t i = 0; i < keys.size() && !all_names.empty(); ++i) names.push_back(all_names[position(i)]);
    const auto by_name = match_names(names, parameter_names(entries, keys.size()));
    if (by_name || lists_once) std::ignore = entries.erase("param_names");
    if (group.entries.contains("param_names")) entries.insert("param_names", group.entries.at("param_names"));

    for (size_t i = 0; i < keys.size(); ++i) {
      const IValue& key = keys[by_name ? (*by_name)[i] : i];
      if (!key.isInt() && !key.isString()) fail(AB_ERROR_TYPE, "'params' of ", what, " holds ", kind_name(key));
      const IValue state = find_item(saved_states, key, "its 'state'");
      if (state.isNone()) continue;
      const at::Tensor& parameter = group.parameters[position(i)];
      states[parameter.unsafeGetTensorImpl()] =
          read_state(rule_, state, parameter, /*copy=*/true, "the state of parameter " + key_text(key));
    }
  }
  for (size_t at = 0; at < loaded.size(); ++at) groups_[at].entries = loaded[at];
  for (auto& [parameter, state] : states_) state.swap(states[parameter]);
}

}  // namespace ab::training
