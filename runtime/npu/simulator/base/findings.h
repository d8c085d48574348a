// What the simulator finds in a program. Each finding raises or warns as the modes say, and is kept for reports.
//
// Whatever may warn or raise must be called without the simulator's lock.
#pragma once

#include <atomic>
#include <string>
#include <string_view>
#include <vector>

#include "atenbind_types.h"
#include "npu/simulator/base/settings.h"
#include "npu/simulator/base/site.h"

namespace ab::device {

inline std::atomic<ab_npu_check_mode> race_mode = AB_NPU_CHECK_ERROR;
inline std::atomic<ab_npu_check_mode> limit_mode = AB_NPU_CHECK_WARN;
inline std::atomic<int64_t> race_count = 0;
inline std::atomic<bool> accepts_races = false;

// Races between these pairs of lines are not reported. These two may be called with the lock.
void accept_races(std::vector<std::pair<Line, Line>> pairs);
bool is_accepted_race(const Site& one, const Site& other);

// Raises or warns, unless `race` is empty.
void report_race(const std::string& race);

// For something that a card refuses. `subject` is usually an operator, and `detail` names the argument and the limit.
// It warns once for each subject and detail, whatever the numbers in them.
void report_limit(std::string_view subject, std::string_view detail);
// For an operator that a card runs on the CPU. It warns once, as a card does.
void report_fallback(std::string_view op);
// Records a reliance on behaviour that no source documents. `what` is a fixed sentence.
void note_guess(std::string_view what);
// Records a call of an operator whose limits on a card are not known.
void note_unknown_limits(std::string_view op);

struct Finding {
  enum Kind { kRace, kLimit, kFallback, kGuess, kUnknownLimits };

  Kind kind;
  std::string message;  // The message of the first occurrence.
  int64_t count;
};

// Returns the findings in the order in which they first occurred. Only the first thousand of each kind are kept.
std::vector<Finding> findings(bool clear);

}  // namespace ab::device
