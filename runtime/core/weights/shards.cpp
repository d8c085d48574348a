#include "core/weights/shards.h"

#include <deque>

#include "core/json.h"
#include "core/weights/safetensors.h"

namespace ab::weights {
namespace {

nlohmann::json parse_index(const Bytes& file) {
  nlohmann::json index = parse_json(file.view(), "the index");
  if (!index.contains("weight_map") || !index["weight_map"].is_object()) {
    fail(AB_ERROR_VALUE, "it is JSON, but has no 'weight_map' as the index of a sharded model does");
  }
  return index;
}

}  // namespace

bool is_index(std::string_view data) {
  // Before it may stand a byte order mark. The length of a safetensors header, which may begin with '{' too, has zeros.
  const size_t start = data.find_first_not_of(" \t\r\n\xEF\xBB\xBF");
  return start != data.npos && data[start] == '{' && data.substr(0, 8).find('\0') == data.npos;
}

c10::IValue read_shards(const Bytes& file, const std::function<c10::IValue(const std::string&)>& read_shard) {
  const nlohmann::json index = parse_index(file);
  std::map<std::string, c10::IValue> shards;
  const c10::impl::GenericDict tensors = make_dict();
  for (const auto& [name, place] : index["weight_map"].items()) {
    const std::string shard = place.is_string() ? place.get<std::string>() : "";
    if (shard.empty() || shard.find_first_of(std::string_view("/\0", 2)) != shard.npos) {
      fail(AB_ERROR_VALUE, "the tensor '", name, "' is said to be in ", place,
           ", which is not a file beside the index");
    }
    if (!shards.contains(shard)) shards[shard] = read_shard(shard);
    const c10::IValue tensor = find_item(shards[shard], name, shard);
    if (!tensor.isTensor()) fail(AB_ERROR_VALUE, "the tensor '", name, "' is missing from ", shard);
    tensors.insert(name, tensor);
  }
  return tensors;
}

c10::IValue read_index_metadata(const Bytes& file) { return plain_entries(parse_index(file)["metadata"]); }

void write_shards(const std::filesystem::path& path, const c10::IValue& contents, const c10::IValue& metadata,
                  int64_t max_shard_bytes) {
  if (max_shard_bytes < 1)
    fail(AB_ERROR_VALUE, "argument 'max_shard_bytes' is ", max_shard_bytes, ", but must be 1 or more");
  std::vector<Named> shards(1);
  uint64_t total = 0, filled = 0;
  for (const auto& named : storable_tensors(contents)) {
    const uint64_t bytes = named.second.nbytes();
    if (filled + bytes > uint64_t(max_shard_bytes) && !shards.back().empty()) shards.emplace_back(), filled = 0;
    shards.back().push_back(named);
    filled += bytes;
    total += bytes;
  }
  const std::string name = path.filename(), stem = name.substr(0, name.size() - kIndexSuffix.size());
  nlohmann::json index = {{"metadata", {{"total_size", total}}}, {"weight_map", nlohmann::json::object()}};
  std::deque<AtomicFile> files;
  for (const Named& shard : shards) {
    char suffix[64];
    std::snprintf(suffix, sizeof suffix, "-%05zu-of-%05zu.safetensors", files.size() + 1, shards.size());
    write_safetensors(files.emplace_back(path.parent_path() / (stem + suffix)), shard, metadata);
    files.back().finish();
    for (const auto& named : shard) index["weight_map"][named.first] = stem + suffix;
  }
  if (metadata.isGenericDict()) {
    for (const auto& entry : metadata.toGenericDict())
      index["metadata"].emplace(entry.key().toStringRef(), entry.value().toStringRef());
  }
  files.emplace_back(path).write(index.dump(2) + "\n");
  files.back().finish();
  for (AtomicFile& file : files) file.commit();
}

}  // namespace ab::weights
