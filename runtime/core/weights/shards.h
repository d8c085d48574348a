// A model in several files, with an index in JSON that says which file has each tensor.
#pragma once

#include "core/files.h"
#include "core/values.h"

namespace ab::weights {

inline constexpr std::string_view kIndexSuffix = ".safetensors.index.json";

bool is_index(std::string_view data);

// `read_shard` reads one of the files that the index names.
c10::IValue read_shards(const Bytes& index, const std::function<c10::IValue(const std::string&)>& read_shard);
c10::IValue read_index_metadata(const Bytes& index);

void write_shards(const std::filesystem::path& index, const c10::IValue& contents, const c10::IValue& metadata,
                  int64_t max_shard_bytes);

}  // namespace ab::weights
