#include "core/distributed/transport.h"

#include <c10/util/env.h>
#include <dlfcn.h>

#include "core/handles/error.h"

namespace ab::distributed {

using Options = c10d::Backend::Options;
using GlooDevice = std::shared_ptr<void>;

// How ProcessGroupGloo::Options begins. Were it local to this file, an optimiser would take its destructor for ours.
struct GlooOptions : Options {
  std::vector<GlooDevice> devices;
};

namespace {

// A member of c10d::ProcessGroupGloo or ProcessGroupNCCL, from the rest of its mangled name.
template <class Function>
Function* member(std::string_view backend, std::string_view rest) {
  void* found = dlsym(RTLD_DEFAULT, c10::str("_ZN4c10d16ProcessGroup", backend, rest).c_str());
  if (!found) fail(AB_ERROR_UNAVAILABLE, "this libtorch was built without ", backend);
  return reinterpret_cast<Function*>(found);
}

// The object's size is not known here. The largest, NCCL's backend, takes a few kilobytes.
template <class Object, class... Arguments>
std::shared_ptr<Object> construct(void (*constructor)(void*, Arguments...), std::type_identity_t<Arguments>... given) {
  const std::shared_ptr<std::byte[]> memory(new std::byte[64 << 10]);
  constructor(memory.get(), std::move(given)...);
  return {reinterpret_cast<Object*>(memory.get()), [memory](Object* object) { object->~Object(); }};
}

GlooDevice gloo_device(const Launch& launch) {
  using Named = GlooDevice(const std::string&, bool);
  const std::string of_string = "ERKNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEEb";
  if (const std::string names = c10::utils::get_env("GLOO_SOCKET_IFNAME").value_or(""); !names.empty()) {
    if (names.find(',') != names.npos) fail(AB_ERROR_NOT_IMPLEMENTED, "$GLOO_SOCKET_IFNAME must name one interface");
    return member<Named>("Gloo", "24createDeviceForInterface" + of_string)(names, false);
  }
  if (launch.is_local) return member<Named>("Gloo", "23createDeviceForHostname" + of_string)("127.0.0.1", false);
  return member<GlooDevice(bool)>("Gloo", "19createDefaultDeviceEb")(false);
}

std::shared_ptr<Options> gloo_options(const Launch& launch) {
  using Constructor = void(void*, std::chrono::milliseconds);
  auto options = construct<GlooOptions>(
      member<Constructor>("Gloo", "7OptionsC1ENSt6chrono8durationIlSt5ratioILl1ELl1000EEEE"), launch.timeout);
  options->devices.push_back(gloo_device(launch));
  return options;
}

std::shared_ptr<Options> nccl_options(const Launch& launch) {
  auto options = construct<Options>(member<void(void*, bool)>("NCCL", "7OptionsC1Eb"), false);
  options->timeout = launch.timeout;
  // NCCL has no other way to be told. The second makes a timeout an error, where it would end the process.
  if (launch.is_local) c10::utils::set_env("NCCL_SOCKET_IFNAME", "lo", /*overwrite=*/false);
  c10::utils::set_env("TORCH_NCCL_BLOCKING_WAIT", "1", /*overwrite=*/false);
  return options;
}

}  // namespace

std::shared_ptr<c10d::Backend> open_transport(std::string_view name, const Launch& launch) {
  if (name != "gloo" && name != "nccl") {
    fail(AB_ERROR_VALUE, "argument 'backend' is \"", name,
         "\", but must be \"gloo\", which serves every device, or \"nccl\"");
  }
  const std::shared_ptr<Options> options = name == "gloo" ? gloo_options(launch) : nccl_options(launch);
  // torch numbers the groups that it makes.
  static std::atomic<int> groups = 0;
  options->group_name = c10::str("atenbind ", groups++);
  // Gloo takes the store by reference and NCCL by value, which are passed alike.
  using Constructor = void(void*, c10::intrusive_ptr<c10d::Store>, int, int, c10::intrusive_ptr<Options>);
  const auto arguments = [](const char* store, const char* last) {
    return c10::str("C1E", store,
                    "N3c1013intrusive_ptrINS_5StoreENS1_6detail34intrusive_target_default_null_typeIS3_EEEE",
                    "iiNS2_INS0_7OptionsENS5_I", last, "EEEE");
  };
  auto* constructor = name == "gloo" ? member<Constructor>("Gloo", arguments("RK", "SA_"))
                                     : member<Constructor>("NCCL", arguments("", "S8_"));
  auto backend =
      construct<c10d::Backend>(constructor, rendezvous(launch), launch.rank, launch.size,
                               c10::intrusive_ptr<Options>::unsafe_adapt_non_heap_allocated(options.get(), 0));
  // The backend refers to its options until it is destroyed.
  c10d::Backend* const pointer = backend.get();
  return {pointer, [backend, options](c10d::Backend*) mutable { backend.reset(); }};
}

}  // namespace ab::distributed
