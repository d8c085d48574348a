// Parameters in groups, with a rule's options and state. Safe from any thread.
#pragma once

#include <mutex>
#include <optional>

#include "core/training/rules.h"
#include "core/values.h"

namespace ab::training {

class Optimizer {
 public:
  Optimizer(const Rule& rule, Options defaults, at::TensorList parameters);

  int64_t add_group(at::TensorList parameters);
  int64_t group_count() const;
  // Here and below, no group means all.
  Tensors parameters(std::optional<int64_t> group = {}) const;
  double option(std::string_view name, int64_t group) const;
  void set_option(std::string_view name, double value, std::optional<int64_t> group);
  void step();
  c10::IValue state_dict() const;
  void load_state_dict(const c10::IValue& saved);

 private:
  struct Group {
    Options options;
    Tensors parameters;
    std::vector<State> states;
  };

  // The half-open range of the groups meant.
  std::pair<size_t, size_t> select(std::optional<int64_t> group) const;
  void check_name(std::string_view name) const;

  const Rule& rule_;
  const Options defaults_;
  // Recursive, since a warning's handler may come back to the optimiser.
  mutable std::recursive_mutex mutex_;
  std::vector<Group> groups_;
};

}  // namespace ab::training

namespace ab {

AB_HANDLE(optimizer, training::Optimizer);

}  // namespace ab
