#include "core/distributed/rendezvous.h"

#include <arpa/inet.h>
#include <c10/util/env.h>
#include <fcntl.h>
#include <netdb.h>
#include <sys/socket.h>
#include <unistd.h>

#include <charconv>
#include <thread>
#include <torch/csrc/distributed/c10d/HashStore.hpp>
#include <torch/csrc/distributed/c10d/PrefixStore.hpp>
#include <torch/csrc/distributed/c10d/TCPStore.hpp>

#include "core/files/files.h"

namespace ab::distributed {
namespace {

using Clock = std::chrono::steady_clock;

constexpr int64_t kMostRanks = 1 << 20;
constexpr double kLongestTimeout = 30 * 24 * 3600;

// An argument, or else a variable of the environment, or else the default.
int64_t setting(std::optional<int64_t> given, const char* argument, const char* variable, int64_t least, int64_t most,
                std::optional<int64_t> otherwise = std::nullopt) {
  const std::string text = c10::utils::get_env(variable).value_or("");
  if (!given && text.empty()) {
    if (otherwise) return *otherwise;
    fail(AB_ERROR_VALUE, "$", variable,
         " is not set: start the program with `torchrun --no-python`, or give argument '", argument, "'");
  }
  int64_t number = given.value_or(least - 1);
  const char* end = text.data() + text.size();
  if ((given || std::from_chars(text.data(), end, number).ptr == end) && number >= least && number <= most) {
    return number;
  }
  fail(AB_ERROR_VALUE,
       given ? c10::str("argument '", argument, "' is ", *given) : c10::str("$", variable, " is ", text),
       ", but must be a whole number from ", least, " to ", most);
}

// A host's name does not count, even if it leads to loopback here: other machines may know it by another address.
bool is_loopback(const std::string& address) {
  in_addr parsed;
  return address == "::1" || (inet_pton(AF_INET, address.c_str(), &parsed) == 1 && ntohl(parsed.s_addr) >> 24 == 127);
}

// c10d would listen on every interface.
int listen_on_loopback(const Launch& launch) {
  const addrinfo numeric{.ai_flags = AI_NUMERICHOST, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  TORCH_CHECK(getaddrinfo(launch.address.c_str(), std::to_string(launch.port).c_str(), &numeric, &found) == 0);
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> address(found, freeaddrinfo);
  const Descriptor listener(socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0));
  const int on = 1;
  if (!listener || setsockopt(*listener, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) ||
      bind(*listener, address->ai_addr, address->ai_addrlen) || listen(*listener, SOMAXCONN)) {
    fail(AB_ERROR_RUNTIME, "cannot listen on port ", launch.port, " of ", launch.address, " (", std::strerror(errno),
         "): name a free one in $MASTER_PORT");
  }
  return fcntl(*listener, F_DUPFD_CLOEXEC, 0);
}

c10::intrusive_ptr<c10d::Store> connect(const Launch& launch) {
  c10d::TCPStoreOptions options{.port = launch.port, .waitWorkers = false, .timeout = launch.timeout};
  // torchrun hosts the store itself.
  options.isServer = launch.rank == 0 && c10::utils::get_env("TORCHELASTIC_USE_AGENT_STORE") != "True";
  if (options.isServer && is_loopback(launch.address)) options.masterListenFd = listen_on_loopback(launch);
  try {
    return c10::make_intrusive<c10d::TCPStore>(launch.address, options);
  } catch (...) {
    rethrow_with(c10::str("rank ", launch.rank, options.isServer ? " cannot listen" : " cannot reach rank 0",
                          " at port ", launch.port, " of ", launch.address, ": "));
  }
}

c10::intrusive_ptr<c10d::Store> store_of_next_group(const Launch& launch) {
  struct Connection {
    c10::intrusive_ptr<c10d::Store> store;
    int groups = 0;
  };
  // Connections last as long as the process. Otherwise a rank could reach the old store of a rank 0 that is behind it.
  static auto& connections = *new std::map<std::pair<std::string, uint16_t>, Connection>;
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  Connection& connection = connections[{launch.address, launch.port}];
  if (!connection.store) connection.store = connect(launch);
  connection.store->setTimeout(launch.timeout);
  const std::string restarts = c10::utils::get_env("TORCHELASTIC_RESTART_COUNT").value_or("0");
  return c10::make_intrusive<c10d::PrefixStore>(c10::str("atenbind/", restarts, "/", connection.groups++),
                                                connection.store);
}

void wait_for_ranks(c10d::Store& store, const Launch& launch, Clock::time_point deadline) {
  const auto key = [](int rank) { return c10::str("rank ", rank); };
  const std::string size = std::to_string(launch.size);
  if (const std::string agreed = store.compareSet("size", std::string(), size); agreed != size) {
    fail(AB_ERROR_VALUE, "the world size is ", size, " on rank ", launch.rank, ", but ", agreed, " on another rank");
  }
  if (store.add(key(launch.rank), 1) > 1) fail(AB_ERROR_VALUE, "another process has joined as rank ", launch.rank);
  for (int64_t joined = store.add("joined", 1); joined < launch.size; joined = store.add("joined", 0)) {
    if (Clock::now() > deadline) {
      int missing = 0;
      while (missing < launch.size - 1 && store.check({key(missing)})) ++missing;
      fail(AB_ERROR_RUNTIME, "rank ", missing, " did not join within ", launch.timeout.count() / 1e3, " s: ", joined,
           " of ", launch.size, " ranks did");
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(std::clamp(launch.size, 5, 500)));
  }
}

}  // namespace

Launch::Launch(std::optional<int64_t> given_rank, std::optional<int64_t> given_size,
               std::optional<std::string_view> given_address, std::optional<int64_t> given_port, double seconds)
    : size(setting(given_size, "world_size", "WORLD_SIZE", 1, kMostRanks)),
      rank(setting(given_rank, "rank", "RANK", 0, size - 1)),
      address(given_address.value_or(c10::utils::get_env("MASTER_ADDR").value_or(""))),
      port(setting(given_port, "port", "MASTER_PORT", 1, UINT16_MAX, c10d::TCPStoreOptions::kDefaultPort)) {
  if (!(seconds > 0 && seconds <= kLongestTimeout)) {
    fail(AB_ERROR_VALUE, "argument 'timeout' is ", seconds, ", but must be above 0 seconds and at most 30 days");
  }
  timeout = std::chrono::ceil<std::chrono::milliseconds>(std::chrono::duration<double>(seconds));
  if (address.empty() || address == "localhost") address = "127.0.0.1";
  is_local = size == 1 || is_loopback(address) || setting({}, "", "LOCAL_WORLD_SIZE", 1, kMostRanks, 1) == size;
  local_rank = setting({}, "", "LOCAL_RANK", 0, kMostRanks, is_local ? rank : 0);
}

c10::intrusive_ptr<c10d::Store> rendezvous(const Launch& launch) {
  if (launch.size == 1) return c10::make_intrusive<c10d::HashStore>();
  const auto deadline = Clock::now() + launch.timeout;
  auto store = store_of_next_group(launch);
  try {
    wait_for_ranks(*store, launch, deadline);
  } catch (const c10::DistError&) {
    rethrow_with("rank 0 or torchrun ended before all ranks had joined: ");
  }
  return store;
}

}  // namespace ab::distributed
