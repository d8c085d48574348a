#include "npu/simulator/base/findings.h"

#include "core/handles/error.h"

namespace ab::device {
namespace {

constexpr size_t kMostFindings = 1000;

struct FindingLog {
  std::vector<Finding> findings;
  std::map<std::string, size_t, std::less<>> places[5];  // For each kind, the index in `findings` by key.
  std::set<std::string, std::less<>> warned;
  std::vector<std::pair<Line, Line>> accepted;
};

auto& finding_log = *new FindingLog;

void add_finding(Finding::Kind kind, std::string_view key, std::string_view message) {
  const std::lock_guard held(leaf_mutex);
  auto& places = finding_log.places[kind];
  if (const auto place = places.find(key); place != places.end()) {
    ++finding_log.findings[place->second].count;
  } else if (places.size() < kMostFindings) {
    places.emplace(key, finding_log.findings.size());
    finding_log.findings.push_back({kind, std::string(message), 1});
  }
}

void warn_once(std::string_view key, const std::string& message) {
  std::unique_lock held(leaf_mutex);
  const bool first = finding_log.warned.emplace(key).second;
  held.unlock();
  if (first) TORCH_WARN(message);
}

bool is_at(const Site& site, const Line& line) {
  const auto matches = [&](const Location* location) {
    return location != nullptr && location->line == line.number &&
           (location->file == line.file || location->file.ends_with("/" + line.file));
  };
  return line.file.empty() || matches(site.location) || matches(site.origin);
}

}  // namespace

void accept_races(std::vector<std::pair<Line, Line>> pairs) {
  const std::lock_guard held(leaf_mutex);
  accepts_races = !pairs.empty();
  finding_log.accepted = std::move(pairs);
}

bool is_accepted_race(const Site& one, const Site& other) {
  const std::lock_guard held(leaf_mutex);
  return std::ranges::any_of(finding_log.accepted, [&](const auto& lines) {
    return (is_at(one, lines.first) && is_at(other, lines.second)) ||
           (is_at(one, lines.second) && is_at(other, lines.first));
  });
}

void report_race(const std::string& race) {
  if (race.empty()) return;
  ++race_count;
  add_finding(Finding::kRace, race, race);
  if (race_mode == AB_NPU_CHECK_ERROR) fail(AB_ERROR_RACE, race);
  TORCH_WARN(race);
}

void report_limit(std::string_view subject, std::string_view detail) {
  const ab_npu_check_mode mode = limit_mode;
  if (mode == AB_NPU_CHECK_OFF) return;
  std::string key(detail);
  std::erase_if(key, [](char c) { return c >= '0' && c <= '9'; });
  key += subject;
  const std::string message = c10::str("NPU limit: ", subject, current_site().clause(), ": ", detail, ".");
  add_finding(Finding::kLimit, key, message);
  if (mode == AB_NPU_CHECK_ERROR) fail(AB_ERROR_RUNTIME, message);
  warn_once(key, message + " The simulator goes on; ATENBIND_NPU_LIMITS=error makes this an error.");
}

void report_fallback(std::string_view op) {
  if (limit_mode == AB_NPU_CHECK_OFF) return;
  const std::string message = c10::str("NPU fallback: ", op, current_site().clause(),
                                       " has no kernel on a card, which waits for the stream and runs it on the CPU.");
  add_finding(Finding::kFallback, op, message);
  warn_once(op, message);
}

void note_guess(std::string_view what) { add_finding(Finding::kGuess, what, what); }

void note_unknown_limits(std::string_view op) {
  if (limit_mode != AB_NPU_CHECK_OFF) add_finding(Finding::kUnknownLimits, op, op);
}

std::vector<Finding> findings(bool clear) {
  const std::lock_guard held(leaf_mutex);
  if (!clear) return finding_log.findings;
  for (auto& places : finding_log.places) places.clear();
  return std::exchange(finding_log.findings, {});
}

}  // namespace ab::device
