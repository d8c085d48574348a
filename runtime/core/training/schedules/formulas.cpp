#include "core/training/schedules/formulas.h"

#include <numbers>

namespace ab::schedules {

Fields::Fields(std::initializer_list<std::pair<const char*, c10::IValue>> fields) {
  for (const auto& [key, value] : fields) entries_.insert(key, value);
}

Fields::Fields(const c10::IValue& dict) {
  if (!dict.isGenericDict()) fail(AB_ERROR_TYPE, "the state of a schedule is a dict, not ", kind_name(dict));
  entries_ = dict.toGenericDict();
}

c10::IValue Fields::at(const char* key) const {
  if (!has(key)) fail(AB_ERROR_VALUE, "the schedule needs '", key, "', which is missing");
  return entries_.at(key);
}

double Fields::number(const char* key, double lowest, double highest) const {
  const double value = number_of(at(key), c10::str("'", key, "'"));
  if (value >= lowest && value <= highest) return value;
  fail(AB_ERROR_VALUE, "'", key, "' is ", value, ", but must be from ", lowest, " to ", highest);
}

int64_t Fields::whole(const char* key, int64_t lowest) const {
  const double value = number(key, lowest, 1e15);
  if (value != std::floor(value)) fail(AB_ERROR_VALUE, "'", key, "' is ", value, ", but must be a whole number");
  return value;
}

std::vector<double> Fields::numbers(const char* key) const {
  std::vector<double> values;
  const std::string what = c10::str("'", key, "'");
  for (const c10::IValue& item : items_of(at(key), what)) {
    const double value = values.emplace_back(number_of(item, what));
    if (!(value >= 0 && value < INFINITY))
      fail(AB_ERROR_VALUE, what, " has ", value, ", but must be finite and 0 or more");
  }
  return values;
}

bool Fields::is(const char* key, std::string_view first, std::string_view second) const {
  const c10::IValue text = at(key);
  if (!text.isString() || (text.toStringRef() != first && text.toStringRef() != second)) {
    fail(AB_ERROR_VALUE, "'", key, "' is '", text, "', but must be ", first, " or ", second);
  }
  return text.toStringRef() == first;
}

void Fields::set(const char* key, const c10::IValue& value) {
  entries_ = entries_.copy();
  entries_.insert_or_assign(key, value);
}

c10::IValue list_of_numbers(const std::vector<double>& numbers) {
  return make_list(std::vector<c10::IValue>(numbers.begin(), numbers.end()));
}

namespace {

using std::numbers::pi;

constexpr double kLargest = std::numeric_limits<double>::max(), kSmallest = std::numeric_limits<double>::min();

Setting next_linear(const Fields& state, const Group& group) {
  const int64_t epoch = state.whole("last_epoch"), total = state.whole("total_iters");
  const double start = state.number("start_factor"), rise = state.number("end_factor") - start;
  if (epoch == 0) return {group.lr * start};
  return {epoch > total ? group.lr : group.lr * (1 + rise / (total * start + (epoch - 1) * rise))};
}

Setting next_cosine(const Fields& state, const Group& group) {
  const int64_t epoch = state.whole("last_epoch"), length = state.whole("T_max");
  const double lowest = state.number("eta_min");
  const auto height = [&](int64_t step) { return 1 + std::cos(pi * step / length); };
  if (epoch == 0) return {group.lr};
  // The rate is at its lowest, from where no factor would raise it.
  if ((epoch - 1 - length) % (2 * length) == 0) return {group.lr + (group.base_lr - lowest) * (2 - height(1)) / 2};
  return {height(epoch) / height(epoch - 1) * (group.lr - lowest) + lowest};
}

void check_one_cycle(const Fields& state) {
  state.whole("total_steps", 1);
  state.is("_anneal_func_type", "cos", "linear");
  state.whole("cycle_momentum");
  const std::vector<c10::IValue> phases = items_of(state.at("_schedule_phases"), "'_schedule_phases'");
  if (phases.empty()) fail(AB_ERROR_VALUE, "'_schedule_phases' is empty");
  for (const c10::IValue& phase : phases) {
    Fields(phase).number("end_step", -kLargest, kLargest);
    for (const char* key : {"start_lr", "end_lr", "start_momentum", "end_momentum"}) {
      if (!Fields(phase).at(key).isString()) fail(AB_ERROR_TYPE, "a phase's '", key, "' must be a string");
    }
  }
}

Setting next_one_cycle(const Fields& state, const Group& group) {
  const int64_t epoch = state.whole("last_epoch"), total = state.whole("total_steps");
  if (epoch > total) fail(AB_ERROR_VALUE, "this would be step ", epoch, " of a cycle whose 'total_steps' is ", total);
  Fields phase;
  double start = 0, end = 0;
  for (const c10::IValue& next : items_of(state.at("_schedule_phases"), "")) {
    phase = Fields(next);
    start = std::exchange(end, phase.number("end_step"));
    if (epoch <= end) break;
  }
  const double progress = end == start ? 1 : (epoch - start) / (end - start);
  const auto between = [&](const char* first, const char* last) {
    const double from = group.entries.number(phase.at(first).toStringRef().c_str()),
                 to = group.entries.number(phase.at(last).toStringRef().c_str());
    return state.is("_anneal_func_type", "cos", "linear") ? to + (from - to) / 2 * (std::cos(pi * progress) + 1)
                                                          : (to - from) * progress + from;
  };
  if (!state.whole("cycle_momentum")) return {between("start_lr", "end_lr")};
  return {between("start_lr", "end_lr"), between("start_momentum", "end_momentum")};
}

void check_on_plateau(const Fields& state) {
  if (state.number("factor", 0, 1) == 1) fail(AB_ERROR_VALUE, "'factor' must be below 1");
  state.is("mode", "min", "max");
  state.is("threshold_mode", "rel", "abs");
  for (const char* key : {"patience", "cooldown", "cooldown_counter", "num_bad_epochs"}) state.whole(key);
  for (const char* key : {"threshold", "eps", "best"}) state.number(key);
  state.numbers("min_lrs");
}

Setting reduced(const Fields& state, const Group& group) {
  const std::vector<double> floors = state.numbers("min_lrs");
  if (group.position >= floors.size() && state.at("default_min_lr").isNone()) {
    fail(AB_ERROR_VALUE, "'min_lr' has no number for group ", group.position);
  }
  const double floor = group.position < floors.size() ? floors[group.position] : state.number("default_min_lr");
  const double lower = std::max(group.lr * state.number("factor"), floor);
  return {group.lr - lower > state.number("eps") ? lower : group.lr};
}

void check_sequential(const Fields& state) {
  if (!std::ranges::is_sorted(state.numbers("_milestones"))) fail(AB_ERROR_VALUE, "'milestones' must not decrease");
}

}  // namespace

const Formula kStep{
    "StepLR",
    [](const Fields& state) {
      state.whole("step_size", 1);
      state.number("gamma", 0, kLargest);
    },
    [](const Fields& state, const Group& group) {
      const int64_t epoch = state.whole("last_epoch");
      return Setting{epoch > 0 && epoch % state.whole("step_size") == 0 ? group.lr * state.number("gamma") : group.lr};
    }};

const Formula kExponential{
    "ExponentialLR", [](const Fields& state) { state.number("gamma", 0, kLargest); },
    [](const Fields& state, const Group& group) {
      return Setting{state.whole("last_epoch") > 0 ? group.lr * state.number("gamma") : group.lr};
    }};

const Formula kLinear{"LinearLR",
                      [](const Fields& state) {
                        if (state.number("start_factor", 0, 1) < kSmallest)
                          fail(AB_ERROR_VALUE, "'start_factor' must be above 0");
                        state.number("end_factor", 0, 1);
                        state.whole("total_iters");
                      },
                      next_linear};

const Formula kCosine{"CosineAnnealingLR",
                      [](const Fields& state) {
                        state.whole("T_max", 1);
                        state.number("eta_min", 0, kLargest);
                      },
                      next_cosine};

const Formula kOneCycle{"OneCycleLR", check_one_cycle, next_one_cycle};
const Formula kOnPlateau{"ReduceLROnPlateau", check_on_plateau, reduced};
const Formula kSequential{"SequentialLR", check_sequential, nullptr};

c10::IValue cycle_phases(int64_t total_steps, double pct_start, bool three_phase) {
  // The rates and momenta are named by their keys in a parameter group.
  const auto phase = [](double end, const char* from, const char* to) {
    const auto momentum = [](std::string_view rate) { return rate == "max_lr" ? "base_momentum" : "max_momentum"; };
    return c10::IValue(Fields{
        {"end_step", end},
        {"start_lr", from},
        {"end_lr", to},
        {"start_momentum", momentum(from)},
        {"end_momentum",
         momentum(to)}}.entries());
  };
  const double rise = Fields{{"pct_start", pct_start}}.number("pct_start", 0, 1) * total_steps,
               last = total_steps - 1.0;
  if (!three_phase) return make_list({phase(rise - 1, "initial_lr", "max_lr"), phase(last, "max_lr", "min_lr")});
  return make_list({phase(rise - 1, "initial_lr", "max_lr"), phase(2 * rise - 2, "max_lr", "initial_lr"),
                    phase(last, "initial_lr", "min_lr")});
}

bool record_metric(Fields& state, double metric) {
  const double best = state.number("best"), threshold = state.number("threshold");
  const double sign = state.is("mode", "min", "max") ? -1 : 1;
  const double goal =
      state.is("threshold_mode", "rel", "abs") ? best * (1 + sign * threshold) : best + sign * threshold;
  const bool is_better = sign * metric > sign * goal;
  if (is_better) state.set("best", metric);
  const int64_t cooling = state.whole("cooldown_counter");
  const int64_t bad = is_better || cooling > 0 ? 0 : state.whole("num_bad_epochs") + 1;
  const bool falls = bad > state.whole("patience");
  state.set("cooldown_counter", falls ? state.whole("cooldown") : std::max<int64_t>(cooling - 1, 0));
  state.set("num_bad_epochs", falls ? 0 : bad);
  return falls;
}

}  // namespace ab::schedules
