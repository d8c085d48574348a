// Which parts of its first argument an indexed operator touches.
#pragma once

#include "simulator/frame.h"

namespace ab::device {

// Reads the indices in `arguments`, which are CPU aliases, so it must come before the kernel. The picks narrow the
// first of their uses. Null stands for all of it: where the indices are too many, or wrong, which the kernel explains.
std::shared_ptr<Picks> picks_of(const Operator& op, c10::ArrayRef<c10::IValue> arguments, const Uses& uses);

// Whether picks_of is worth asking. Until a second stream is expected it is so only for a while, so that a long program
// with one stream pays nothing for it.
bool follows_indices();
void expect_several_streams();

}  // namespace ab::device
