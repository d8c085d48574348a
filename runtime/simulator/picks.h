// The parts of a tensor that indices select.
#pragma once

#include <span>

#include "simulator/region.h"

namespace ab::device {

// One region, repeated at each of some offsets. It sorts them when first compared, so it needs the lock.
class Picks {
 public:
  Picks(Region piece, std::vector<int64_t> offsets) : piece_(std::move(piece)), offsets_(std::move(offsets)) {}
  explicit Picks(const Region& whole) : Picks(whole, {0}) {}

  const Region& piece() const { return piece_; }
  size_t count() const { return offsets_.size(); }
  bool overlaps(Picks& other);

  // Leaves each offset only in the first that has it. All must have the same piece.
  static void drop_repeats(std::span<Picks* const> all);

 private:
  void sort();

  Region piece_;
  std::vector<int64_t> offsets_;
  bool sorted_ = false;
};

}  // namespace ab::device
