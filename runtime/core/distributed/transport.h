// c10d's Gloo and NCCL backends. Their own headers need Gloo's and CUDA's, which libtorch does not ship, so their
// constructors are found by name, and all else goes through the base class.
#pragma once

#include <memory>
#include <torch/csrc/distributed/c10d/Backend.hpp>

#include "core/distributed/rendezvous.h"

namespace ab::distributed {

// Connects to the other ranks. `name` is "gloo" or "nccl".
std::shared_ptr<c10d::Backend> open_transport(std::string_view name, const Launch& launch);

}  // namespace ab::distributed
