// What torch.save writes: a pickle, whose tensors name storages that lie beside it.
#pragma once

#include <functional>

#include "core/files/files.h"
#include "core/files/zip.h"
#include "core/tensors/values.h"

namespace ab::weights {

// A zip archive, or the run of pickles that came before PyTorch 1.6.
bool is_torch_file(std::string_view data);

// Whether a TorchScript module has code. One that has none is how libtorch, tch-rs and ocaml-torch store weights.
bool has_methods(const Archive& archive);

c10::IValue read_torch_file(const Bytes& file, c10::Device device);
// The same, but a tensor subclass that wraps other tensors is a dict of its attributes, rather than opaque.
c10::IValue read_opening_subclasses(const Bytes& file, c10::Device device);

void write_torch_file(const Sink& sink, const c10::IValue& contents);

// The dtypes that have a class of storage named after them, as torch.FloatStorage is. Others use untyped storage.
inline constexpr std::pair<std::string_view, c10::ScalarType> kStorageClasses[] = {
    {"FloatStorage", at::kFloat},
    {"DoubleStorage", at::kDouble},
    {"HalfStorage", at::kHalf},
    {"BFloat16Storage", at::kBFloat16},
    {"LongStorage", at::kLong},
    {"IntStorage", at::kInt},
    {"ShortStorage", at::kShort},
    {"CharStorage", at::kChar},
    {"ByteStorage", at::kByte},
    {"BoolStorage", at::kBool},
    {"ComplexFloatStorage", at::kComplexFloat},
    {"ComplexDoubleStorage", at::kComplexDouble}};

}  // namespace ab::weights
