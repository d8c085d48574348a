#include "core/weights/rebuilder.h"

#include <ATen/ATen.h>

#include "core/tensors/opaque.h"
#include "core/tensors/printing.h"

namespace ab::weights {
namespace {

using c10::IValue;

constexpr size_t kLongestShownName = 200;
constexpr uint64_t kSpareCopyBytes = 64 << 20;

// Whether the C API can carry it: UTF-8 with no NUL.
bool is_text(std::string_view data) {
  for (size_t at = 0; at < data.size();) {
    const uint8_t first = data[at++];
    if (first == 0) return false;
    if (first < 0x80) continue;
    const int more = std::countl_one(first) - 1;
    if (more < 1 || more > 3 || at + more > data.size()) return false;
    uint32_t point = first & (0x3f >> more);
    for (int i = 0; i < more; ++i, ++at) {
      if ((data[at] & 0xc0) != 0x80) return false;
      point = point << 6 | (data[at] & 0x3f);
    }
    const uint32_t least = more == 1 ? 0x80 : more == 2 ? 0x800 : 0x10000;
    if (point < least || point > 0x10ffff || (point >= 0xd800 && point < 0xe000)) return false;
  }
  return true;
}

// Protocol 2 writes bytes as the text whose code points they are.
std::string latin1(std::string_view utf8) {
  std::string data;
  for (size_t i = 0; i < utf8.size(); ++i) {
    data += utf8[i];
    if ((utf8[i] & 0x80) && ++i < utf8.size()) data.back() = data.back() << 6 | (utf8[i] & 0x3f);
  }
  return data;
}

// The dotted name of a class or function, as Python 3 has it.
std::string name_of(const Pickled& given) {
  // In the old format, a model's class is a persistent id that carries its source.
  const Pickled& node = given.kind == Pickled::kPersistent ? part(given.arguments, 1) : given;
  if (node.kind != Pickled::kGlobal) return "builtins.object";
  std::string name = node.plain.toStringRef().substr(0, kLongestShownName);
  if (!is_text(name)) malformed();
  if (name.starts_with("__builtin__.")) return "builtins" + name.substr(name.find('.'));
  if (name.starts_with("copy_reg.")) return "copyreg" + name.substr(name.find('.'));
  return name;
}

IValue as_key(const IValue& value) {
  if (value.isTensor()) return Opaque::make("torch.Tensor");
  if (value.isList() || value.isGenericDict())
    return Opaque::make(value.isList() ? "builtins.frozenset" : "builtins.dict");
  if (!value.isTuple()) return value;
  std::vector<IValue> parts;
  for (const IValue& item : value.toTupleRef().elements()) parts.push_back(as_key(item));
  return make_tuple(std::move(parts));
}

bool is_script_object(const Pickled& node) {
  return node.kind == Pickled::kCall && name_of(*node.callee).starts_with("__torch__.") && node.state &&
         node.state->kind == Pickled::kDict;
}

}  // namespace

void malformed() { fail(AB_ERROR_VALUE, "it is not in the form that torch.save writes"); }

const Pickled& part(const Pickled* tuple, size_t position) {
  if (!tuple || tuple->kind != Pickled::kTuple || position >= tuple->items.size()) malformed();
  return *tuple->items[position];
}

const std::string& text_of(const Pickled& node, Pickled::Kind kind) {
  if (node.kind != kind || !node.plain.isString()) malformed();
  return node.plain.toStringRef();
}

int64_t count_of(const Pickled& node) {
  if (!node.plain.isInt() || node.plain.toInt() < 0) malformed();
  return node.plain.toInt();
}

std::vector<int64_t> counts_of(const Pickled& node) {
  if (node.kind == Pickled::kCall && text_of(*node.callee, Pickled::kGlobal) != "torch.Size") malformed();
  const Pickled& tuple = node.kind == Pickled::kCall ? part(node.arguments, 0) : node;
  std::vector<int64_t> counts;
  for (const Pickled* item : tuple.items) counts.push_back(count_of(*item));
  return counts;
}

bool is_true(const Pickled& node) {
  return node.plain.isBool() ? node.plain.toBool() : node.plain.isInt() && node.plain.toInt() == 1;
}

const Pickled* dict_item(const Pickled* dict, std::string_view key) {
  for (size_t i = 0; dict && dict->kind == Pickled::kDict && i < dict->items.size(); i += 2) {
    if (dict->items[i]->plain.isString() && dict->items[i]->plain.toStringRef() == key) return dict->items[i + 1];
  }
  return nullptr;
}

std::optional<c10::ScalarType> named_dtype(std::string_view global) {
  for (const c10::ScalarType dtype : Numbering<c10::ScalarType>::kValues) {
    if (global == "torch." + dtype_name(dtype)) return dtype;
  }
  return std::nullopt;
}

Rebuilder::Rebuilder(StorageBytes storage_bytes, c10::Device device, uint64_t pickle_size, bool opens_subclasses)
    : storage_bytes_(std::move(storage_bytes)),
      opens_subclasses_(opens_subclasses),
      device_(device),
      copyable_bytes_(kMostCopies * pickle_size + kSpareCopyBytes) {}

IValue Rebuilder::run(const Pickled& root) {
  const IValue contents = naming_the_entry([&] { return rebuild(root); });
  const Opaque* whole = Opaque::in(contents);
  if (!whole) return contents;
  if (dict_item(root.state, "_modules")) {
    fail(AB_ERROR_TYPE, "it is a whole pickled model (", whole->type_name,
         "), which only its Python code can rebuild: "
         "save its state dict instead, with torch.save(model.state_dict(), path)");
  }
  fail(AB_ERROR_TYPE, "all that it holds is one ", whole->type_name,
       ", which needs Python, and no code is run from a file");
}

IValue Rebuilder::run_module(const Pickled& root) {
  if (!is_script_object(root)) malformed();
  const c10::impl::GenericDict attributes = make_dict();
  return naming_the_entry([&] { return add_attributes(root, "", attributes), IValue(attributes); });
}

IValue Rebuilder::naming_the_entry(const std::function<IValue()>& body) {
  try {
    return body();
  } catch (...) {
    if (path_.empty()) throw;
    path_.resize(std::min<size_t>(path_.size(), 16));
    rethrow_with("the entry '" + c10::Join(".", path_) + "': ");
  }
}

// A pickle can hold itself, or name one list twice at every level.
void Rebuilder::enter() {
  if (++depth_ > AB_DEEPEST_VALUE) fail(AB_ERROR_VALUE, "it nests deeper than the limit of ", AB_DEEPEST_VALUE);
  if (++count_ > kMostPickled) fail(AB_ERROR_VALUE, "the file holds more than the limit of ", kMostPickled, " objects");
}

void Rebuilder::count_copy(uint64_t bytes) {
  if (bytes > copyable_bytes_)
    fail(AB_ERROR_VALUE, "the file repeats its bytes past the limit of ", kMostCopies, " times its size");
  copyable_bytes_ -= bytes;
}

IValue Rebuilder::rebuild(const Pickled& node) {
  enter();
  const auto found = built_.find(&node);
  const IValue value = found == built_.end() ? by_kind(node) : found->second;
  // A tensor is built once so that tied weights stay one tensor, and a long string so that it is checked once.
  if (value.isTensor() || value.isCapsule() || (value.isString() && value.toStringRef().size() > kLongestShownName))
    built_.emplace(&node, value);
  --depth_;
  return value;
}

IValue Rebuilder::by_kind(const Pickled& node) {
  if (const std::optional<Bytes> data = bytes_of(node))
    return data->tensor(at::kByte, {int64_t(data->size())}, at::kCPU, 1);
  switch (node.kind) {
    case Pickled::kList:
      return make_list(items(node));
    case Pickled::kTuple:
      return make_tuple(items(node));
    case Pickled::kDict:
      return dict(node.items);
    case Pickled::kGlobal: {
      const std::string name = name_of(node);
      const bool is_scheme = name.starts_with("torch.per_tensor_") || name.starts_with("torch.per_channel_");
      return is_scheme || (name.starts_with("torch.") && named_dtype(name)) ? IValue(name) : Opaque::make(name);
    }
    case Pickled::kCall:
      return call(node);
    case Pickled::kPersistent:
      if (text_of(part(node.arguments, 0)) != "storage") return Opaque::make(name_of(node));
      return bare_storage(StorageId(node));
    default:
      return node.plain.isString() && !is_text(node.plain.toStringRef()) ? Opaque::make("builtins.str") : node.plain;
  }
}

IValue Rebuilder::child(const Pickled& node, const std::string& name) {
  path_.push_back(name.substr(0, kLongestShownName));
  IValue value = rebuild(node);
  path_.pop_back();
  return value;
}

std::vector<IValue> Rebuilder::items(const Pickled& node) {
  std::vector<IValue> values;
  for (const Pickled* item : node.items) values.push_back(child(*item, std::to_string(values.size())));
  return values;
}

IValue Rebuilder::dict(const std::vector<Pickled*>& entries) {
  const c10::impl::GenericDict result = make_dict();
  for (size_t i = 0; i + 1 < entries.size(); i += 2) {
    const IValue key = stored_key(as_key(rebuild(*entries[i])));
    result.insert_or_assign(key, child(*entries[i + 1], key_text(key)));
  }
  return result;
}

void Rebuilder::add_attributes(const Pickled& module, const std::string& prefix,
                               const c10::impl::GenericDict& attributes) {
  const std::vector<Pickled*>& entries = module.state->items;
  for (size_t i = 0; i + 1 < entries.size(); i += 2) {
    enter();
    const std::string& key = text_of(*entries[i]);
    const Pickled& item = *entries[i + 1];
    count_copy(prefix.size() + key.size());
    if (!is_text(key)) malformed();
    // An attribute's name cannot have a dot, so tch-rs and ocaml-torch write a bar.
    std::string name = prefix + key;
    std::ranges::replace(name, '|', '.');
    if (is_script_object(item)) {
      add_attributes(item, name + ".", attributes);
    } else if (item.kind != Pickled::kPlain || !(item.plain.isNone() || (key == "training" && item.plain.isBool()))) {
      if (!attributes.insert(name, child(item, name)).second)
        fail(AB_ERROR_VALUE, "two entries have the name '", name, "'");
    }
    --depth_;
  }
}

IValue Rebuilder::call(const Pickled& node) {
  const std::string name = name_of(*node.callee);
  const Arguments given{node.arguments};
  if (name == "collections.OrderedDict" && given.size() > 0) {
    // Python 2 passed a list of pairs.
    std::vector<Pickled*> entries;
    for (const Pickled* pair : given[0].items) {
      if (pair->items.size() != 2) malformed();
      entries.insert(entries.end(), pair->items.begin(), pair->items.end());
    }
    return dict(entries);
  }
  if (name == "collections.OrderedDict" || name == "collections.defaultdict") return dict(node.items);
  if (name == "torch.device") {
    const std::string text = text_of(given[0]).substr(0, kLongestShownName);
    return text + (given.size() > 1 ? c10::str(":", count_of(given[1])) : "");
  }
  for (const char* plain : {"torch.Size", "torch.serialization._get_layout", "collections.Counter", "builtins.set",
                            "builtins.frozenset", "builtins.bytearray"}) {
    if (name == plain && given.size() > 0) return rebuild(given[0]);
  }
  // libtorch's own pickler wraps a list or dict to keep the type of its items.
  if (name.starts_with("torch.jit._pickle.") && given.size() > 0) return rebuild(given[0]);
  if (const std::optional<IValue> tensor = torch_call(name, given)) return *tensor;
  if (const std::optional<IValue> array = numpy_call(name, node)) return *array;
  // Some releases of Python pickle a member of an enum as an attribute of its class.
  const bool takes_the_class =
      name == "copyreg._reconstructor" || name.starts_with("copyreg.__newobj") || name == "builtins.getattr";
  return Opaque::make(takes_the_class ? name_of(given[0]) : name);
}

std::optional<Bytes> Rebuilder::bytes_of(const Pickled& node) {
  const auto owning = [&](std::string data) {
    count_copy(data.size());
    const auto owner = std::make_shared<std::string>(std::move(data));
    return Bytes(owner, *owner);
  };
  if (node.kind == Pickled::kBytes) return owning(node.plain.toStringRef());
  if (node.kind != Pickled::kCall) return std::nullopt;
  const std::string name = name_of(*node.callee);
  const size_t given = node.arguments->items.size();
  const bool is_bytes = name == "builtins.bytes" || name == "builtins.bytearray";
  if (name == "_codecs.encode" || (is_bytes && given == 2)) return owning(latin1(text_of(part(node.arguments, 0))));
  if (is_bytes && given == 0) return owning("");
  return std::nullopt;
}

}  // namespace ab::weights
