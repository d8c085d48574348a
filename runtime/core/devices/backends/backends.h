// What the files of this folder share.
#pragma once

#include "core/devices/backend.h"

namespace ab {

Backend& cuda_backend();
// The backend that serves `npu`: a vendor's if one is loaded or named in the environment, or else the simulator's.
Backend* npu_backend();

// Puts a lock and the checks of its use around a backend's own graph.
std::unique_ptr<GraphImpl> checked_graph(Backend& backend, std::unique_ptr<GraphImpl> graph);

}  // namespace ab
