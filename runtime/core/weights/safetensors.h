// The safetensors format: the length of a header, a header in JSON, and then each tensor's bytes.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include "core/files.h"
#include "core/values.h"

namespace ab::weights {

using Named = std::vector<std::pair<std::string, at::Tensor>>;

bool is_safetensors(std::string_view data);

// A dict of tensors, in the order of their bytes.
c10::IValue read_safetensors(const Bytes& file, c10::Device device);
c10::IValue read_safetensors_metadata(const Bytes& file);
// A JSON object as a dict of strings, with other items as their JSON.
c10::IValue plain_entries(const nlohmann::json& object);

// Checks that a value is a dict of tensors that the format can hold.
Named storable_tensors(const c10::IValue& contents);
// `metadata` is None or a dict of strings.
void write_safetensors(AtomicFile& file, const Named& tensors, const c10::IValue& metadata);

}  // namespace ab::weights
