// How the ranks of a process group find each other: torchrun's variables, and c10d's store.
#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <torch/csrc/distributed/c10d/Store.hpp>

namespace ab::distributed {

struct Launch {
  // What is not given comes from the variables that torchrun sets.
  Launch(std::optional<int64_t> rank, std::optional<int64_t> size, std::optional<std::string_view> address,
         std::optional<int64_t> port, double timeout);

  int size, rank, local_rank;
  std::string address;
  uint16_t port;
  std::chrono::milliseconds timeout;
  // Whether all ranks are on this machine, so that nothing needs to listen beyond loopback.
  bool is_local;
};

// Waits for every rank, and returns a store that no other group uses.
c10::intrusive_ptr<c10d::Store> rendezvous(const Launch& launch);

}  // namespace ab::distributed
