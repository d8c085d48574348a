#include "npu/simulator/races/history.h"

#include <algorithm>
#include <tuple>

#include "npu/simulator/base/findings.h"

namespace ab::device {
namespace {

// Only this many recent accesses are merged at once, which suits loops. compact() removes older repeats.
constexpr size_t kRecent = 4;
constexpr size_t kShortTrail = 16;

std::string describe_race(const Use& use, const Actor& actor, StreamKey stream, const Access& earlier,
                          StreamKey earlier_stream) {
  const std::string here = stream_name(stream), there = stream_name(earlier_stream);
  const char* does = use.write ? " writes " : " reads ";
  const char* did = earlier.write ? " may still be writing" : " may still be reading";
  const std::string accesses =
      c10::str("\n  later: ", actor.op, actor.site.clause(), does, "a ",
               c10::getDtypeNames(use.tensor->dtype().toScalarType()).first, " tensor of shape ", use.tensor->sizes(),
               "\n  earlier: ", earlier.actor.op, earlier.actor.site.clause());
  std::string notes = stream_origin(stream) + stream_origin(earlier_stream);
  if (earlier.inherited) {
    return c10::str("NPU race: memory freed and reused without record_stream. ", actor.op, " on ", here, does,
                    "a block that was freed while ", earlier.actor.op, " on ", there, did,
                    " it. Call record_stream with ", there, " on the old tensor before it is freed, or make ", here,
                    " wait for it with wait_stream.", notes, accesses);
  }
  if (use.approximate || earlier.approximate) {
    notes += c10::str(" The range is approximate: the indices of ", use.approximate ? actor.op : earlier.actor.op,
                      " were not followed, so it counts as touching the whole tensor.");
  } else if (use.picks || earlier.picks || use.region.period() != 0 || earlier.region.period() != 0) {
    notes += " The range is approximate: they meet somewhere in it.";
  }
  const std::string remedy = kind_of(earlier_stream) == StreamKind::kHccl
                                 ? "call wait on the work that the collective returned"
                                 : c10::str("make ", here, " wait for ", there, " with wait_stream or wait_event");
  return c10::str("NPU race: ", use.write ? "write" : "read", " after ", earlier.write ? "write" : "read", ". ",
                  actor.op, " on ", here, does, "memory (within bytes ",
                  std::max(use.region.begin, earlier.region.begin), " to ",
                  std::min(use.region.end, earlier.region.end), " of its storage) that ", earlier.actor.op, " on ",
                  there, did, ". Between the two, ", remedy, ", or call synchronize.", notes, accesses);
}

bool overlap(const Use& use, const Access& earlier) {
  if (!use.region.overlaps(earlier.region)) return false;
  if (!use.picks) return !earlier.picks || Picks(use.region).overlaps(*earlier.picks);
  return earlier.picks ? use.picks->overlaps(*earlier.picks) : Picks(earlier.region).overlaps(*use.picks);
}

// If a race between two lines is accepted, an access can stand only for those of its own line.
std::pair<const Location*, const Location*> lines_of(const Access& access) {
  const Site& site = access.actor.site;
  if (!accepts_races) return {};
  return {site.location, site.origin};
}

// Among accesses with the same key, a later one replaces an earlier one wherever they touch the same bytes.
auto kind(const Access& access) {
  const Region& region = access.picks ? access.picks->piece() : access.region;
  return std::make_tuple(access.picks != nullptr, access.write, lines_of(access), std::cref(region));
}

uint32_t weight(const Picks& picks) { return picks.count() * sizeof(int64_t) / sizeof(Access); }

// Extends `access` over `other` if their regions touch and they are otherwise alike. Returns whether it did.
bool absorb(Access& access, const Access& other) {
  Region& region = access.region;
  if (other.epoch != access.epoch || other.actor != access.actor || other.approximate != access.approximate ||
      other.write != access.write || other.inherited || other.picks || !region.dims.empty() ||
      !other.region.dims.empty() || other.region.begin > region.end || region.begin > other.region.end) {
    return false;
  }
  const int64_t begin = std::min(region.begin, other.region.begin);
  region = Region::dense(begin, std::max(region.end, other.region.end) - begin);
  return true;
}

}  // namespace

std::string History::check(const Use& use, const Actor& actor, const Lane& lane, const Clock& host) const {
  for (const Trail& trail : trails_) {
    if (lane.follows({trail.stream, trail.latest}, host)) continue;
    if (const Access* earlier = trail.conflict(use, actor, lane, host)) {
      return describe_race(use, actor, lane.now.stream, *earlier, trail.stream);
    }
  }
  return {};
}

const Access* History::Trail::conflict(const Use& use, const Actor& actor, const Lane& lane, const Clock& host) const {
  const Access* latest_found = nullptr;
  const auto consider = [&](const Access& earlier) {
    if ((use.write || earlier.write) && (latest_found == nullptr || &earlier > latest_found) &&
        !lane.follows({stream, earlier.epoch}, host) && overlap(use, earlier) &&
        !is_accepted_race(actor.site, earlier.actor.site)) {
      latest_found = &earlier;
    }
  };
  if (accesses.size() <= kShortTrail) {
    std::for_each(accesses.rbegin(), accesses.rend(), consider);
    return latest_found;
  }
  if (!index) index = std::make_unique<Index>();
  for (size_t& next = index->count; next < accesses.size(); ++next) {
    (accesses[next].write ? index->writes : index->reads).insert(accesses[next].region, next);
  }
  for (const size_t position : index->writes.near(use.region)) consider(accesses[position]);
  if (use.write) {
    for (const size_t position : index->reads.near(use.region)) consider(accesses[position]);
  }
  return latest_found;
}

void History::record(StreamKey stream, Access&& access, const Clock& host) {
  auto trail = std::ranges::find(trails_, stream, &Trail::stream);
  if (trail == trails_.end()) {
    trail = &trails_.emplace_back();
    trail->stream = stream;
  }
  trail->latest = std::max(trail->latest, access.epoch);

  auto& accesses = trail->accesses;
  const size_t oldest =
      std::max(accesses.size() - std::min(accesses.size(), kRecent), trail->index ? trail->index->count : 0);
  const bool plain = !access.inherited && !access.picks;
  if (plain && accesses.size() > oldest && accesses.back().write == access.write &&
      accesses.back().region == access.region && lines_of(accesses.back()) == lines_of(access)) {
    accesses.back() = std::move(access);
    return;
  }
  for (size_t i = accesses.size(); plain && i-- > oldest;) {
    const Access& earlier = accesses[i];
    // Whatever would race with a covered access also races with the one that covers it.
    const bool covered = (access.write || !earlier.write) && access.region.covers(earlier.region);
    if ((covered && lines_of(access) == lines_of(earlier)) || absorb(access, earlier)) {
      accesses.erase(accesses.begin() + i);
    }
  }
  if (access.picks) trail->extra_weight += weight(*access.picks);
  accesses.push_back(std::move(access));
  if (accesses.size() + trail->extra_weight >= trail->compact_at) trail->compact(host);
}

// Keeps the latest access of each kind to each region or pick, unless the host has waited for it.
void History::Trail::compact(const Clock& host) {
  index = nullptr;
  const auto settled =
      std::ranges::remove_if(accesses, [&](const Access& a) { return host.includes({stream, a.epoch}); });
  accesses.erase(settled.begin(), settled.end());
  std::sort(accesses.begin(), accesses.end(), [](const Access& a, const Access& b) {
    const auto order = kind(a) <=> kind(b);
    return order != 0 ? order < 0 : a.epoch > b.epoch;
  });
  std::vector<Picks*> alike;
  for (size_t i = 0; i < accesses.size(); ++i) {
    if (!accesses[i].picks) continue;
    alike.push_back(accesses[i].picks.get());
    if (i + 1 == accesses.size() || kind(accesses[i]) != kind(accesses[i + 1])) {
      Picks::drop_repeats(std::exchange(alike, {}));
    }
  }
  const auto emptied =
      std::ranges::remove_if(accesses, [](const Access& a) { return a.picks && a.picks->count() == 0; });
  const auto same = [](const Access& a, const Access& b) { return !a.picks && kind(a) == kind(b); };
  accesses.erase(std::unique(accesses.begin(), emptied.begin(), same), accesses.end());

  extra_weight = 0;
  for (const Access& access : accesses) extra_weight += access.picks ? weight(*access.picks) : 0;
  compact_at = 2 * (accesses.size() + extra_weight) + 32;
}

}  // namespace ab::device
