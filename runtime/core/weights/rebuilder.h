// Gives meaning to the calls in a pickle that make up tensors, arrays and plain containers. Any other is left opaque.
#pragma once

#include <functional>
#include <map>
#include <unordered_map>

#include "core/weights/numpy.h"
#include "core/weights/pickle.h"
#include "core/weights/views.h"

namespace ab::weights {

// These read the parts of a pickle, and call `malformed` if a part is not of the kind expected.
[[noreturn]] void malformed();
const Pickled& part(const Pickled* tuple, size_t position);
const std::string& text_of(const Pickled& node, Pickled::Kind kind = Pickled::kPlain);
int64_t count_of(const Pickled& node);
std::vector<int64_t> counts_of(const Pickled& node);
// Python 2 wrote some truth values as numbers.
bool is_true(const Pickled& node);
// Null unless it is a dict with that key.
const Pickled* dict_item(const Pickled* dict, std::string_view key);
std::optional<c10::ScalarType> named_dtype(std::string_view global);

// ("storage", class, key, the device that it was saved from, elements), and in the old format None or the part of it
// that is meant: (the part's key, offset, elements).
struct StorageId {
  explicit StorageId(const Pickled& node);

  std::string key, type;
  // For a quantised storage, that of its integers.
  c10::ScalarType dtype = at::kByte;
  int64_t offset = 0;
  std::optional<int64_t> count;
};

// A pickle may name the same bytes for any number of arrays or quantised tensors, each of which needs a copy.
inline constexpr uint64_t kMostCopies = 8;

class Rebuilder {
 public:
  using StorageBytes = std::function<Bytes(const std::string& key)>;

  Rebuilder(StorageBytes storage_bytes, c10::Device device, uint64_t pickle_size, bool opens_subclasses);

  c10::IValue run(const Pickled& root);
  // The attributes of a TorchScript module and of its submodules, as one flat dict.
  c10::IValue run_module(const Pickled& root);

 private:
  // A call's arguments, by position.
  struct Arguments {
    const Pickled* tuple;
    const Pickled& operator[](size_t position) const { return part(tuple, position); }
    size_t size() const { return tuple->items.size(); }
  };

  c10::IValue naming_the_entry(const std::function<c10::IValue()>& body);
  void enter();
  void count_copy(uint64_t bytes);
  c10::IValue rebuild(const Pickled& node);
  c10::IValue by_kind(const Pickled& node);
  c10::IValue child(const Pickled& node, const std::string& name);
  std::vector<c10::IValue> items(const Pickled& node);
  c10::IValue dict(const std::vector<Pickled*>& entries);
  void add_attributes(const Pickled& module, const std::string& prefix, const c10::impl::GenericDict& attributes);
  c10::IValue call(const Pickled& node);
  // Empty if the node is not bytes in any protocol's spelling.
  std::optional<Bytes> bytes_of(const Pickled& node);

  // In rebuilder_tensors.cpp. The first two give nothing for a call that is not theirs.
  std::optional<c10::IValue> torch_call(std::string_view name, Arguments given);
  std::optional<c10::IValue> numpy_call(std::string_view name, const Pickled& node);
  c10::IValue numpy_array(const Pickled& dtype, const Pickled& data, std::vector<int64_t> shape, bool is_column_major,
                          c10::Device device);
  const c10::Storage& storage(const StorageId& id);
  at::Tensor bare_storage(const StorageId& id);
  at::Tensor view(const StorageId& id, Layout layout);
  at::Tensor dense(Arguments given, bool has_dtype);
  c10::IValue with_gradient(const c10::IValue& value, bool requires_grad);
  at::Tensor host_tensor(const Pickled& node);
  at::Tensor sparse(Arguments given);
  c10::IValue quantized(Arguments given);
  at::Tensor nested(Arguments given);

  const StorageBytes storage_bytes_;
  const bool opens_subclasses_;
  c10::Device device_;
  uint64_t copyable_bytes_;
  // By key, and whether they are on the CPU.
  std::map<std::pair<std::string, bool>, c10::Storage> storages_;
  Views views_;
  std::unordered_map<const Pickled*, c10::IValue> built_;
  std::vector<std::string> path_;
  int depth_ = 0;
  size_t count_ = 0;
};

}  // namespace ab::weights
