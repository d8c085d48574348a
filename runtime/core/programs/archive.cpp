// The .pt2 archive: reading and writing a program's weights, and keeping whatever else it holds.
#include <caffe2/serialize/inline_container.h>
#include <torch/csrc/jit/serialization/pickle.h>

#include <set>

#include "core/files/files.h"
#include "core/programs/exported.h"
#include "core/programs/loading.h"
#include "core/programs/subclasses.h"
#include "core/tensors/elements.h"
#include "core/tensors/opaque.h"
#include "core/weights/torch_file.h"
#include "core/weights/views.h"

namespace ab::programs {
namespace {

// The version of the zip container that torch.export.load expects.
constexpr uint64_t kContainerVersion = 6;
constexpr const char* kNoValues =
    "it has no values, since it was a meta or fake tensor when the program was exported: export with real weights";

// The state dict and the constants each have a folder of raw records, and an index of them.
struct Shelf {
  Shelf(bool is_persistent, const std::string& program)
      : folder(is_persistent ? "data/weights/" : "data/constants/"),
        index_suffix(is_persistent ? "_weights_config.json" : "_constants_config.json"),
        record_prefix(is_persistent ? "weight_" : "tensor_"),
        program(program) {}

  std::string index() const { return folder + program + index_suffix; }
  // In place of both, as PyTorch 2.8 and before wrote them.
  std::string pickle() const { return folder + program + ".pt"; }

  std::string folder, index_suffix, record_prefix, program;
};

std::vector<int64_t> fixed_sizes(const Json& list) {
  std::vector<int64_t> sizes;
  for (const Json& size : items(list)) sizes.push_back(integer(size.at("as_int")));
  return sizes;
}

Json parse_record(const Archive& archive, const std::string& name) {
  check_json_size(archive.size(name), name);
  return parse_json(archive.read(name).text(), name);
}

class WeightReader {
 public:
  WeightReader(const Archive& archive, const std::string& program)
      : archive_(archive), program_(program), shelves_{{false, program}, {true, program}} {}

  at::Tensor read(const StoredWeight& weight, c10::Device device) {
    const Shelf& shelf = shelves_[weight.is_persistent];
    try {
      if (weight.saved_device.at("type") == "meta") fail(AB_ERROR_VALUE, kNoValues);
      auto [storage, layout] = inner_weights_.contains(weight.name) ? read_inner(shelf, weight, device)
                               : archive_.has(shelf.pickle())       ? read_pickled(shelf, weight, device)
                                                                    : read_raw(shelf, weight, device);
      layout.requires_grad &= weight.role == Weight::Role::kParameter &&
                              (c10::isFloatingType(layout.dtype) || c10::isComplexType(layout.dtype));
      return views_.get(storage, layout);
    } catch (const c10::Error&) {
      rethrow_with("weight '" + weight.name + "': ");
    }
  }

  // The record of a graph, rewritten so that the tensors inside its subclasses are weights of their own.
  std::string unwrapped(const std::string& record) {
    try {
      Json model = parse_json(record, model_record(program_));
      unwrap_subclasses(model, [&](const std::string& name, bool is_persistent) {
        const InnerTensors tensors = inner_tensors(shelves_[is_persistent], name, at::kCPU);
        for (const auto& [attribute, tensor] : tensors) inner_weights_[name + attribute] = name;
        if (!tensors.empty()) unwrapped_entries_.emplace(&shelves_[is_persistent], name);
        return tensors;
      });
      return model.dump();
    } catch (const Json::exception&) {
      malformed("its graph or the index of its weights is damaged");
    }
  }

  // The object's entry in the index stays among the unread, so a save keeps it.
  StoredObject read_object(const std::string& name, bool allow_code) {
    const Shelf& shelf = shelves_[false];
    const std::string record = archive_.has(shelf.pickle()) ? "" : text(config(shelf).at(name).at("path_name"));
    if (!record.starts_with("custom_obj_"))
      fail(AB_ERROR_NOT_IMPLEMENTED, "the constant '", name, "' is a pickled object, which only Python can load");
    if (!allow_code) {
      fail(AB_ERROR_VALUE, "the constant '", name,
           "' is an object of a C++ class, whose code loading would run. If you "
           "trust the file, load it with allow_code=True");
    }
    return {shelf.folder + record, torch::jit::pickle_load_obj(archive_.read(shelf.folder + record).text())};
  }

  // What a save must keep besides the program and its extra files: other programs, and entries of the state dict that
  // the graph does not use. An index among these has only such entries, and one that is tied to a weight is its name.
  Records unread() {
    const std::vector<std::string> names = archive_.names();
    std::set<std::string> rewritten{"archive_format", "archive_version",      "byteorder",
                                    "version",        model_record(program_), samples_record(program_)};
    Records records;
    for (const bool is_persistent : {true, false}) {
      const Shelf& shelf = shelves_[is_persistent];
      const auto record_of = [&](const Json& entry) { return shelf.folder + text(entry.at("path_name")); };
      rewritten.insert({shelf.index(), shelf.pickle()});
      if (archive_.has(shelf.pickle()) || !archive_.has(shelf.index())) continue;
      std::map<Json, std::string> used;
      Json unused = Json::object();
      for (const auto& [name, entry] : fields(config(shelf))) {
        if (unwrapped_entries_.contains({&shelf, name})) rewritten.insert(record_of(entry));
        if (!read_entries_.contains({&shelf, name})) continue;
        rewritten.insert(record_of(entry));
        used.emplace(entry, name);
      }
      for (const auto& [name, entry] : fields(config(shelf))) {
        if (read_entries_.contains({&shelf, name}) || unwrapped_entries_.contains({&shelf, name})) continue;
        unused[name] = used.contains(entry) ? Json(used[entry]) : entry;
        if (!used.contains(entry)) rewritten.erase(record_of(entry));
      }
      if (!unused.empty()) records[shelf.index()] = unused.dump();
      for (const std::string& name : names) {
        if (!name.starts_with(shelf.folder) || !name.ends_with(shelf.index_suffix) || name == shelf.index()) continue;
        const Json other = parse_record(archive_, name);
        for (const Json& entry : other.at("config")) rewritten.erase(record_of(entry));
      }
    }
    for (const std::string& name : names) {
      if (!rewritten.contains(name) && !name.starts_with(".data/") && !name.starts_with(kExtraFolder))
        records[name] = archive_.read(name).text();
    }
    return records;
  }

 private:
  using Place = std::pair<c10::Storage, weights::Layout>;

  const Json& config(const Shelf& shelf) {
    if (!indices_.contains(&shelf)) indices_[&shelf] = parse_record(archive_, shelf.index());
    return indices_[&shelf].at("config");
  }

  // `found` is what a pickle holds for the weight.
  static Place place_of(const c10::IValue& found) {
    if (const Opaque* opaque = Opaque::in(found))
      fail(AB_ERROR_NOT_IMPLEMENTED, "it is a pickled object, a ", opaque->type_name, ", which only Python can load");
    if (!found.isTensor()) malformed("it is not stored");
    check_dense(found.toTensor(), "it");
    weights::Layout layout = weights::Layout::of(found.toTensor());
    layout.requires_grad = true;
    return {found.toTensor().storage(), layout};
  }

  const c10::IValue& unpickled(const std::string& record, c10::Device device, bool opens_subclasses = false) {
    c10::IValue& contents = pickles_[opens_subclasses][{record, device.type(), device.index()}];
    if (!contents.isNone()) return contents;
    const Bytes data = archive_.read(record);
    if (!weights::is_torch_file(data.text(32)))
      fail(AB_ERROR_NOT_IMPLEMENTED, "it is a pickled object, which only Python can load");
    return contents = (opens_subclasses ? weights::read_opening_subclasses : weights::read_torch_file)(data, device);
  }

  static void add_inner_tensors(const c10::IValue& value, const std::string& path, InnerTensors& tensors) {
    if (value.isTensor() && !path.empty()) tensors[path] = value.toTensor();
    if (!value.isGenericDict()) return;
    for (const auto& entry : value.toGenericDict()) {
      if (entry.key().isString()) add_inner_tensors(entry.value(), path + "." + entry.key().toStringRef(), tensors);
    }
  }

  InnerTensors inner_tensors(const Shelf& shelf, const std::string& name, c10::Device device) {
    InnerTensors tensors;
    try {
      if (archive_.has(shelf.pickle())) {
        add_inner_tensors(find_item(unpickled(shelf.pickle(), device, true), name, "the file of weights"), "", tensors);
      } else if (const Json& entry = config(shelf).at(name); entry.at("use_pickle").get<bool>()) {
        add_inner_tensors(unpickled(shelf.folder + text(entry.at("path_name")), device, true), "", tensors);
      }
      for (const auto& [attribute, tensor] : tensors) check_dense(tensor, "a tensor inside it");
    } catch (const c10::Error&) {
      rethrow_with("weight '" + name + "': ");
    }
    return tensors;
  }

  Place read_inner(const Shelf& shelf, const StoredWeight& weight, c10::Device device) {
    const std::string& outer = inner_weights_.at(weight.name);
    const at::Tensor tensor = inner_tensors(shelf, outer, device)[weight.name.substr(outer.size())];
    if (!tensor.defined()) malformed("it is not stored");
    return {tensor.storage(), weights::Layout::of(tensor)};
  }

  Place read_pickled(const Shelf& shelf, const StoredWeight& weight, c10::Device device) {
    return place_of(find_item(unpickled(shelf.pickle(), device), weight.name, "the file of weights"));
  }

  Place read_raw(const Shelf& shelf, const StoredWeight& weight, c10::Device device) {
    const Json& entry = config(shelf).at(weight.name);
    read_entries_.emplace(&shelf, weight.name);
    const std::string record = shelf.folder + text(entry.at("path_name"));
    if (entry.at("use_pickle").get<bool>()) return place_of(unpickled(record, device));
    const Json& meta = entry.at("tensor_meta");
    if (read_layout(meta.at("layout")) != at::kStrided) fail(AB_ERROR_NOT_IMPLEMENTED, "it is not a dense tensor");
    const std::vector<int64_t> sizes = fixed_sizes(meta.at("sizes"));
    if (archive_.size(record) == 0 && std::ranges::count(sizes, 0) == 0) fail(AB_ERROR_VALUE, kNoValues);
    c10::Storage& storage = storages_[{record, device.type(), device.index()}];
    if (!storage) storage = archive_.read(record).storage(device);
    return {storage,
            {read_dtype(meta.at("dtype")), sizes, fixed_sizes(meta.at("strides")),
             integer(meta.at("storage_offset").at("as_int")), meta.at("requires_grad").get<bool>()}};
  }

  using RecordOnDevice = std::tuple<std::string, c10::DeviceType, c10::DeviceIndex>;

  const Archive& archive_;
  const std::string program_;
  // By whether their weights are persistent.
  const Shelf shelves_[2];
  std::map<const Shelf*, Json> indices_;
  std::set<std::pair<const Shelf*, std::string>> read_entries_, unwrapped_entries_;
  // The subclass that each lies in, by their names.
  std::map<std::string, std::string> inner_weights_;
  // By whether subclasses were opened.
  std::map<RecordOnDevice, c10::IValue> pickles_[2];
  std::map<RecordOnDevice, c10::Storage> storages_;
  weights::Views views_;
};

void write_shelf(caffe2::serialize::PyTorchStreamWriter& writer, const std::string& program, bool is_persistent,
                 const std::vector<StoredWeight>& weights, const Records& kept) {
  const Shelf shelf(is_persistent, program);
  const auto memory_of = [](const at::Tensor& tensor) {
    return std::pair(tensor.storage().unsafeGetStorageImpl(), tensor.scalar_type());
  };
  std::map<std::pair<c10::StorageImpl*, c10::ScalarType>, std::vector<const StoredWeight*>> sharing;
  for (const StoredWeight& weight : weights) {
    if (weight.is_persistent == is_persistent) sharing[memory_of(weight.tensor)].push_back(&weight);
  }
  Json index = Json::object();
  size_t count = 0;
  for (const StoredWeight& first : weights) {
    if (first.is_persistent != is_persistent || index.contains(first.name)) continue;
    const std::vector<const StoredWeight*>& group = sharing.at(memory_of(first.tensor));
    const bool is_alone = std::ranges::all_of(group, [&](auto* other) { return other->tensor.is_same(first.tensor); });
    const at::Tensor source = first.tensor.detach();
    if (source.is_meta())
      fail(AB_ERROR_VALUE, "weight '", first.name, "' is on the meta device, and has no values to save");
    // A view of something larger is written by itself, unless other weights share its memory.
    const int64_t length = source.storage().nbytes() / source.itemsize();
    at::Tensor host = (is_alone ? source : source.as_strided({length}, {1}, 0)).cpu().resolve_conj().resolve_neg();
    if (!host.is_non_overlapping_and_dense()) host = host.contiguous();
    std::string record;
    do {
      record = shelf.record_prefix + std::to_string(count++);
    } while (kept.contains(shelf.folder + record));
    writer.writeRecord(shelf.folder + record, host.const_data_ptr(), host.nbytes());
    for (const StoredWeight* weight : group) {
      Json meta = tensor_meta(is_alone ? host : weight->tensor);
      if (is_alone) meta["storage_offset"] = {{"as_int", 0}};
      meta["device"] = weight->saved_device;
      meta["requires_grad"] = weight->tensor.requires_grad();
      index[weight->name] = {{"path_name", record},
                             {"is_param", weight->role == Weight::Role::kParameter},
                             {"use_pickle", false},
                             {"tensor_meta", std::move(meta)}};
    }
  }
  if (kept.contains(shelf.index())) {
    const Json unused = Json::parse(kept.at(shelf.index()));
    for (const auto& [name, entry] : fields(unused)) index[name] = entry.is_string() ? index.at(text(entry)) : entry;
  }
  const std::string written = Json{{"config", std::move(index)}}.dump();
  writer.writeRecord(shelf.index(), written.data(), written.size());
}

}  // namespace

ProgramPointer load_exported(const Archive& archive, const std::string& name, std::optional<c10::Device> device,
                             bool allow_code) {
  if (const std::string version = archive.is_plain() ? "0" : archive.read("archive_version").text(20); version != "0")
    fail(AB_ERROR_VALUE, "unknown archive version '", version, "': this release reads version 0");
  archive.check_byte_order();
  WeightReader reader(archive, name);
  const auto read_with = [&](Records records) {
    check_json_size(archive.size(model_record(name)), model_record(name));
    for (const std::string& record : archive.names()) {
      if (record == model_record(name) || record == samples_record(name) || record.starts_with(kExtraFolder))
        records[record] = archive.read(record).text();
    }
    if (std::string& model = records[model_record(name)]; model.find(kReadsInnerTensor) != model.npos)
      model = reader.unwrapped(model);
    return Exported::read(
        std::move(records), [&](auto& weight, auto place) { return reader.read(weight, place); }, device, name,
        [&](const std::string& constant) { return reader.read_object(constant, allow_code); });
  };
  ProgramPointer program = read_with({});
  Records others;
  try {
    others = reader.unread();
  } catch (const Json::exception&) {
    malformed("an index of its weights is damaged");
  }
  if (others.empty()) return program;
  // Only reading the graph tells what else there is. Few files have anything, and no weight is read twice.
  program.reset();
  return read_with(std::move(others));
}

void save_archive(const std::string& path, const std::string& program, const Records& records,
                  const std::vector<StoredWeight>& weights, const std::vector<StoredObject>& objects) {
  std::map<std::string, std::string_view> all{
      {"archive_format", "pt2"}, {"archive_version", "0"}, {samples_record(program), ""}};
  for (const auto& [name, contents] : records) all[name] = contents;
  std::vector<std::vector<char>> pickles;
  for (const auto& [record, object] : objects) {
    const std::vector<char>& pickle = pickles.emplace_back(torch::jit::pickle_save(object));
    all[record] = {pickle.data(), pickle.size()};
  }
  AtomicFile file(path);
  write_archive(file.sink(), [&](caffe2::serialize::PyTorchStreamWriter& writer) {
    writer.setMinVersion(kContainerVersion);
    for (const bool is_persistent : {true, false}) {
      write_shelf(writer, program, is_persistent, weights, records);
      all.erase(Shelf(is_persistent, program).index());
    }
    for (const auto& [name, contents] : all) writer.writeRecord(name, contents.data(), contents.size());
  });
  file.commit();
}

}  // namespace ab::programs
