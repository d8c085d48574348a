// The race checker: what each piece of memory remembers of its use.
#pragma once

#include <c10/util/SmallVector.h>

#include <cstdint>
#include <memory>
#include <string>

#include "npu/simulator/base/site.h"
#include "npu/simulator/races/clock.h"
#include "npu/simulator/races/picks.h"
#include "npu/simulator/races/region_index.h"

namespace ab::device {

// An operator, and the line that issued it.
struct Actor {
  const char* op;
  Site site;
  bool operator==(const Actor&) const = default;
};

struct Access {
  Region region;
  uint64_t epoch;
  Actor actor;
  bool write;
  bool approximate = false;
  bool inherited = false;  // It was made to a tensor that has since been freed, and whose block was reused.
  std::shared_ptr<Picks> picks = nullptr;
};

class History;

// What an operator does to one tensor.
struct Use {
  History* history;
  const c10::TensorImpl* tensor;  // On the CPU, except for a fresh result.
  Region region;
  bool write;
  std::shared_ptr<Picks> picks = nullptr;  // Set where it touches only these parts of the region.
  bool approximate = false;                // Its indices were not followed, so it may touch less than the region.
};

// The accesses to one piece of memory that a later one could still race with.
class History {
 public:
  // Describes a race with an earlier access, or returns nothing.
  std::string check(const Use& use, const Actor& actor, const Lane& lane, const Clock& host) const;
  void record(StreamKey stream, Access&& access, const Clock& host);
  void clear() { trails_.clear(); }
  bool used_only_by(StreamKey stream) const {
    return trails_.empty() || (trails_.size() == 1 && trails_[0].stream == stream);
  }

  template <typename Visit>
  void for_each(Visit&& visit) const {
    for (const Trail& trail : trails_) {
      for (const Access& access : trail.accesses) visit(trail.stream, access);
    }
  }

 private:
  // One stream's accesses. A stream never searches its own, so a program with one stream pays a constant cost.
  struct Trail {
    StreamKey stream;
    uint32_t compact_at = 32;
    uint32_t extra_weight = 0;  // The size of the picks, counted in accesses.
    uint64_t latest = 0;
    c10::SmallVector<Access, 2> accesses;
    // Made when another stream first searches a long trail. The accesses that it covers stay in their places.
    struct Index {
      RegionIndex<size_t> reads, writes;
      size_t count = 0;
    };
    mutable std::unique_ptr<Index> index;

    // Returns the latest access that the use would race with, or null.
    const Access* conflict(const Use& use, const Actor& actor, const Lane& lane, const Clock& host) const;
    void compact(const Clock& host);
  };

  c10::SmallVector<Trail, 1> trails_;
};

}  // namespace ab::device
