// What differs between schedules. libtorch's own two are tied to torch::optim, so these follow Python's.
#pragma once

#include "core/training/options.h"

namespace ab::schedules {

using training::Entries;

// A dict under the keys that torch's schedule or parameter group has. A reader's error names the key.
class Fields {
 public:
  Fields(std::initializer_list<std::pair<const char*, c10::IValue>> fields = {});
  explicit Fields(const c10::IValue& dict);

  bool has(const char* key) const { return entries_.contains(key); }
  c10::IValue at(const char* key) const;
  double number(const char* key, double lowest = -INFINITY, double highest = INFINITY) const;
  int64_t whole(const char* key, int64_t lowest = 0) const;
  std::vector<double> numbers(const char* key) const;
  // Whether the text is the first of its two possible values.
  bool is(const char* key, std::string_view first, std::string_view second) const;

  // Copies share their entries until one is changed.
  void set(const char* key, const c10::IValue& value);
  const Entries& entries() const { return entries_; }

 private:
  Entries entries_ = make_dict();
};

c10::IValue list_of_numbers(const std::vector<double>& numbers);

// One parameter group before a step.
struct Group {
  size_t position;
  double lr, base_lr;
  Fields entries;
};

struct Setting {
  double lr;
  std::optional<double> momentum;
};

struct Formula {
  // The name of torch's class.
  const char* name;
  // Fails unless the state has sound values for the formula's own keys.
  void (*check)(const Fields& state);
  // A group's setting at the state's "last_epoch". Most work from the present rate, so that schedules can be chained.
  Setting (*next)(const Fields& state, const Group& group);
};

extern const Formula kStep, kExponential, kLinear, kCosine, kOneCycle, kOnPlateau, kSequential;

// The phases of a one-cycle schedule, as its state has them.
c10::IValue cycle_phases(int64_t total_steps, double pct_start, bool three_phase);

// Counts a metric in the state of a schedule on plateau, and returns whether the rates are to fall.
bool record_metric(Fields& state, double metric);

}  // namespace ab::schedules
