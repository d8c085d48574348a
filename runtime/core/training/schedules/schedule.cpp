// A schedule is a formula, an optimiser, and a state in the form of torch's.
#include "core/training/optimizer.h"
#include "core/training/schedules/formulas.h"

namespace ab::schedules {
class Schedule;
}

namespace ab {
AB_HANDLE(schedule, schedules::Schedule);
}

namespace ab::schedules {

class Schedule {
 public:
  // Changes nothing in the optimiser: `begin` does.
  Schedule(const Formula& formula, Shared<ab_optimizer> optimizer, Fields settings,
           std::vector<Shared<ab_schedule>> parts = {})
      : formula_(formula), optimizer_(std::move(optimizer)), state_(std::move(settings)), parts_(std::move(parts)) {
    formula_.check(state_);
    for (const auto& part : parts_) {
      if (part->value->optimizer_ != optimizer_) fail(AB_ERROR_VALUE, "one of the 'schedulers' has another optimiser");
      if (!part->value->has_base_rates())
        fail(AB_ERROR_VALUE, "a ", part->value->formula_.name, " cannot be one of the 'schedulers'");
    }
    check_milestones(state_);
  }

  void begin() {
    const std::vector<double> before = rates();
    state_.set("last_epoch", 0);
    if (has_base_rates()) {
      state_.set("_step_count", 1);
      apply(state_, false);
    } else if (!parts_.empty()) {
      // Each part has set its own first rates by now.
      for (const auto& part : parts_) part->value->state_.set("last_epoch", -1);
      for (int64_t group = 0; group < optimizer().group_count(); ++group) {
        set(group, {Fields(optimizer().entries(group)).number("initial_lr", 0)});
      }
      part_at(0).begin();
    }
    note_rates();
    // A cycle does not build on the rates that it finds, and a sequence finds those that its parts have set.
    if (&formula_ == &kOneCycle || &formula_ == &kSequential) return;
    if (!has_base_rates() || before != state_.numbers("base_lrs")) resumed_rates_ = before;
  }

  void step(std::optional<double> metric) {
    if (metric.has_value() != (&formula_ == &kOnPlateau)) {
      fail(AB_ERROR_VALUE, "the step of a ", formula_.name, metric ? " takes no metric" : " needs a metric");
    }
    Fields next = state_;
    const int64_t epoch = state_.whole("last_epoch", -1) + 1;
    next.set("last_epoch", epoch);
    if (!parts_.empty()) {
      std::ranges::count(state_.numbers("_milestones"), epoch) ? part_at(epoch).restart() : part_at(epoch).step({});
    } else if (!metric) {
      next.set("_step_count", state_.whole("_step_count") + 1);
      apply(next, false);
    } else if (record_metric(next, *metric)) {
      apply(next, false);
    }
    state_ = next;
    note_rates();
    resumed_rates_.clear();
  }

  const Fields& state() const { return state_; }

  Fields state_dict() const {
    Fields saved = state_;
    std::vector<c10::IValue> parts;
    for (const auto& part : parts_) parts.emplace_back(part->value->state_.entries());
    if (!parts.empty()) saved.set("_schedulers", make_list(parts));
    return saved;
  }

  void load_state_dict(const Fields& saved) {
    const Fields own = taken_from(saved);
    check_milestones(own);
    std::vector<Fields> parts;
    if (!parts_.empty()) {
      const std::vector<c10::IValue> items = items_of(saved.at("_schedulers"), "'_schedulers'");
      if (items.size() != parts_.size())
        fail(AB_ERROR_VALUE, "the state has ", items.size(), " schedules, not ", parts_.size());
      for (size_t i = 0; i < items.size(); ++i) parts.push_back(parts_[i]->value->taken_from(Fields(items[i])));
    }
    // Making a schedule sets the optimiser's rates, which undoes a state that the optimiser loaded before. Unless
    // something has set them since, they go back, so that the order of the two loads does not matter.
    if (rates() == state_.numbers("_last_lr")) {
      const size_t running = parts.empty() ? 0 : place_at(own, own.whole("last_epoch"));
      Fields cycle = parts.empty() ? own : parts[running];
      if (cycle.has("cycle_momentum")) (parts.empty() ? *this : *parts_[running]->value).apply(cycle, false);
      // The schedule's own last rates miss what another schedule, or the user, did after its last step.
      const bool has_resumed = !resumed_rates_.empty() && own.whole("last_epoch", -1) > 0;
      const std::vector<double> last = has_resumed ? std::exchange(resumed_rates_, {}) : own.numbers("_last_lr");
      for (size_t group = 0; group < last.size(); ++group) set(group, {last[group]});
    }
    state_ = own;
    for (size_t i = 0; i < parts.size(); ++i) parts_[i]->value->state_ = parts[i];
  }

 private:
  training::Optimizer& optimizer() const { return *optimizer_->value; }
  bool has_base_rates() const { return &formula_ != &kOnPlateau && &formula_ != &kSequential; }

  static size_t place_at(const Fields& state, int64_t epoch) {
    return std::ranges::count_if(state.numbers("_milestones"), [&](double milestone) { return milestone <= epoch; });
  }

  Schedule& part_at(int64_t epoch) const { return *parts_[place_at(state_, epoch)]->value; }

  void check_milestones(const Fields& state) const {
    if (&formula_ != &kSequential || state.numbers("_milestones").size() + 1 == parts_.size()) return;
    fail(AB_ERROR_VALUE, "there are ", parts_.size(), " 'schedulers' and ", state.numbers("_milestones").size(),
         " 'milestones', but one milestone goes between each two schedules");
  }

  // Our keys of a saved state, checked.
  Fields taken_from(const Fields& saved) const {
    Fields taken;
    for (const auto& entry : state_.entries()) {
      const char* const key = entry.key().toStringRef().c_str();
      if (!saved.has(key))
        fail(AB_ERROR_VALUE, "the state has no '", key, "', so it is not that of this ", formula_.name);
      taken.set(key, saved.at(key));
    }
    formula_.check(taken);
    taken.whole("last_epoch", has_base_rates() ? -1 : 0);
    if (has_base_rates()) taken.whole("_step_count"), taken.numbers("base_lrs");
    if (const size_t groups = taken.numbers("_last_lr").size(); groups > rates().size()) {
      fail(AB_ERROR_VALUE, "the state is for ", groups, " groups, but the optimiser has ", rates().size());
    }
    return Fields(training::detached(taken.entries()));
  }

  // Starts from the groups' initial rates.
  void restart() {
    Fields next = state_;
    next.set("last_epoch", 0);
    apply(next, true);
    state_ = next;
    note_rates();
  }

  // Gives the optimiser the formula's settings for a state, which learns the initial rate of any group that is new.
  void apply(Fields& state, bool from_base) const {
    const std::vector<double> now = rates();
    std::vector<double> bases = state.has("base_lrs") ? state.numbers("base_lrs") : std::vector<double>();
    std::vector<Setting> settings;
    for (size_t group = 0; group < now.size(); ++group) {
      const Fields entries(optimizer().entries(group));
      if (group == bases.size())
        bases.push_back(entries.has("initial_lr") ? entries.number("initial_lr", 0) : now[group]);
      settings.push_back(formula_.next(state, {group, from_base ? bases[group] : now[group], bases[group], entries}));
    }
    for (size_t group = 0; group < now.size(); ++group) {
      if (has_base_rates() && !optimizer().entries(group).contains("initial_lr")) {
        optimizer().update(Fields{{"initial_lr", bases[group]}}.entries(), group);
      }
      set(group, settings[group]);
    }
    if (has_base_rates()) state.set("base_lrs", list_of_numbers(bases));
  }

  void set(int64_t group, const Setting& setting) const {
    const Entries entries = optimizer().entries(group);
    if (setting.momentum)
      optimizer().set_option(entries.contains("betas") ? "beta1" : "momentum", *setting.momentum, group);
    // Rounding can take a rate that should end at zero just below it.
    const double lr = std::max(setting.lr, 0.0);
    if (const c10::IValue old = entries.at("lr"); old.isTensor()) {
      // A captured step reads this very tensor.
      old.toTensor().detach().fill_(lr);
    } else {
      optimizer().set_option("lr", lr, group);
    }
  }

  std::vector<double> rates() const {
    std::vector<double> all;
    for (int64_t group = 0; group < optimizer().group_count(); ++group) all.push_back(optimizer().option("lr", group));
    return all;
  }

  void note_rates() { state_.set("_last_lr", list_of_numbers(rates())); }

  const Formula& formula_;
  const Shared<ab_optimizer> optimizer_;
  Fields state_;
  // The rates that `begin` found, unless they were the initial ones. The first step clears them.
  std::vector<double> resumed_rates_;
  const std::vector<Shared<ab_schedule>> parts_;
};

}  // namespace ab::schedules

using namespace ab;
using namespace ab::schedules;

namespace {

// One lock serves all schedules, since a sequence shares its parts with their own handles.
ab_error* locked(const char* function, c10::function_ref<void()> body) noexcept {
  static std::recursive_mutex mutex;
  return guarded(function, [&] {
    const std::lock_guard lock(mutex);
    body();
  });
}

void give_schedule(ab_schedule* result, const Formula& formula, ab_optimizer optimizer, Fields settings,
                   std::vector<Shared<ab_schedule>> parts = {}) {
  auto made =
      make_object<ab_schedule>(formula, in::shared(optimizer, "optimizer"), std::move(settings), std::move(parts));
  made->value->begin();
  if (result) *result = issue<ab_schedule>(made.release());
}

std::vector<double> per_group(const double* items, int length, const char* name, ab_optimizer optimizer) {
  std::vector<double> values = Fields{{name, list_of_numbers(in::list(items, length, name).vec())}}.numbers(name);
  const int64_t groups = in::object(optimizer, "optimizer").group_count();
  if (length == 1) values.resize(groups, values[0]);
  if (std::ssize(values) != groups)
    fail(AB_ERROR_VALUE, "argument '", name, "' has ", length, " numbers, but the optimiser has ", groups, " groups");
  return values;
}

}  // namespace

ab_error* ab_schedule_step_decay(ab_schedule* result, ab_optimizer optimizer, int64_t step_size, double gamma) {
  return locked(__func__,
                [&] { give_schedule(result, kStep, optimizer, {{"step_size", step_size}, {"gamma", gamma}}); });
}

ab_error* ab_schedule_exponential(ab_schedule* result, ab_optimizer optimizer, double gamma) {
  return locked(__func__, [&] { give_schedule(result, kExponential, optimizer, {{"gamma", gamma}}); });
}

ab_error* ab_schedule_linear(ab_schedule* result, ab_optimizer optimizer, double start_factor, double end_factor,
                             int64_t total_iters) {
  return locked(__func__, [&] {
    give_schedule(result, kLinear, optimizer,
                  {{"start_factor", start_factor}, {"end_factor", end_factor}, {"total_iters", total_iters}});
  });
}

ab_error* ab_schedule_cosine(ab_schedule* result, ab_optimizer optimizer, int64_t t_max, double eta_min) {
  return locked(__func__, [&] { give_schedule(result, kCosine, optimizer, {{"T_max", t_max}, {"eta_min", eta_min}}); });
}

ab_error* ab_schedule_one_cycle(ab_schedule* result, ab_optimizer optimizer, const double* max_lr, int max_lr_len,
                                int64_t total_steps, double pct_start, const char* anneal_strategy, int cycle_momentum,
                                const double* base_momentum, int base_momentum_len, const double* max_momentum,
                                int max_momentum_len, double div_factor, double final_div_factor, int three_phase) {
  return locked(__func__, [&] {
    training::Optimizer& groups = in::object(optimizer, "optimizer");
    const std::vector<double> peaks = per_group(max_lr, max_lr_len, "max_lr", optimizer),
                              lows = per_group(base_momentum, base_momentum_len, "base_momentum", optimizer),
                              highs = per_group(max_momentum, max_momentum_len, "max_momentum", optimizer);
    if (!(div_factor > 0 && final_div_factor > 0))
      fail(AB_ERROR_VALUE, "arguments 'div_factor' and 'final_div_factor' must be above 0");
    const std::string strategy(in::string(anneal_strategy, "anneal_strategy"));
    Fields{{"anneal_strategy", strategy}}.is("anneal_strategy", "cos", "linear");
    Fields settings{{"total_steps", total_steps},
                    {"_schedule_phases", cycle_phases(total_steps, pct_start, three_phase)},
                    {"_anneal_func_type", strategy},
                    {"cycle_momentum", cycle_momentum != 0}};
    kOneCycle.check(settings);
    const bool has_betas = groups.entries(0).contains("betas");
    if (cycle_momentum) settings.set("use_beta1", has_betas);
    if (cycle_momentum && has_betas && std::max(std::ranges::max(lows), std::ranges::max(highs)) >= 1) {
      fail(AB_ERROR_VALUE, "arguments 'base_momentum' and 'max_momentum' must be below 1 for this optimiser");
    }
    for (size_t i = 0; i < peaks.size(); ++i) {
      const double first = peaks[i] / div_factor;
      groups.update(Fields{{"initial_lr", first}, {"max_lr", peaks[i]}, {"min_lr", first / final_div_factor}}.entries(),
                    i);
      if (cycle_momentum) groups.update(Fields{{"max_momentum", highs[i]}, {"base_momentum", lows[i]}}.entries(), i);
    }
    give_schedule(result, kOneCycle, optimizer, settings);
  });
}

ab_error* ab_schedule_on_plateau(ab_schedule* result, ab_optimizer optimizer, const char* mode, double factor,
                                 int64_t patience, double threshold, const char* threshold_mode, int64_t cooldown,
                                 const double* min_lr, int min_lr_len, double eps) {
  return locked(__func__, [&] {
    const std::vector<double> floors = per_group(min_lr, min_lr_len, "min_lr", optimizer);
    const std::string goal(in::string(mode, "mode"));
    give_schedule(result, kOnPlateau, optimizer,
                  {{"mode", goal},
                   {"factor", factor},
                   {"patience", patience},
                   {"threshold", threshold},
                   {"threshold_mode", std::string(in::string(threshold_mode, "threshold_mode"))},
                   {"cooldown", cooldown},
                   {"default_min_lr", min_lr_len == 1 ? c10::IValue(min_lr[0]) : c10::IValue()},
                   {"min_lrs", list_of_numbers(floors)},
                   {"eps", eps},
                   {"best", goal == "min" ? HUGE_VAL : -HUGE_VAL},
                   {"cooldown_counter", 0},
                   {"num_bad_epochs", 0}});
  });
}

ab_error* ab_schedule_sequential(ab_schedule* result, ab_optimizer optimizer, const ab_schedule* schedulers,
                                 int schedulers_len, const int64_t* milestones, int milestones_len) {
  return locked(__func__, [&] {
    std::vector<Shared<ab_schedule>> parts;
    for (const ab_schedule part : in::list(schedulers, schedulers_len, "schedulers"))
      parts.push_back(in::shared(part, "schedulers"));
    const c10::IntArrayRef steps = in::list(milestones, milestones_len, "milestones");
    give_schedule(result, kSequential, optimizer,
                  {{"_milestones", make_list(std::vector<c10::IValue>(steps.begin(), steps.end()))}}, parts);
  });
}

ab_error* ab_schedule_step(ab_schedule self) {
  return locked(__func__, [&] { in::object(self, "self").step({}); });
}

ab_error* ab_schedule_step_on(ab_schedule self, double metric) {
  return locked(__func__, [&] { in::object(self, "self").step(metric); });
}

ab_error* ab_schedule_last_epoch(int64_t* result, ab_schedule self) {
  return locked(__func__, [&] { out::put(result, in::object(self, "self").state().whole("last_epoch", -1)); });
}

ab_error* ab_schedule_last_lr(double** result, int* result_len, ab_schedule self) {
  return locked(__func__,
                [&] { give(in::object(self, "self").state().numbers("_last_lr"), out::Floats(result, result_len)); });
}

ab_error* ab_schedule_state_dict(ab_value* result, ab_schedule self) {
  return locked(__func__, [&] { give_new(result, in::object(self, "self").state_dict().entries()); });
}

ab_error* ab_schedule_load_state_dict(ab_schedule self, ab_value state) {
  return locked(__func__, [&] { in::object(self, "self").load_state_dict(Fields(in::value(state, "state"))); });
}

void ab_schedule_free(ab_schedule self) { retire(self); }
