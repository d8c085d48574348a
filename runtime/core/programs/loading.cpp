// The C functions that load and save programs, and telling the three kinds of file apart by their contents.
#include "core/programs/loading.h"
#include "core/devices/accelerators.h"

#include <sys/mman.h>
#include <unistd.h>

#include <set>

#include "core/files/files.h"
#include "core/programs/exported.h"
#include "core/programs/recorder.h"
#include "core/weights/torch_file.h"

namespace ab::programs {
namespace {

struct LoadOptions {
  // Null for the archive's only program, or else its "model".
  const char* name;
  std::optional<c10::Device> device;
  bool allow_code;
  Bytes::Access access;
};

// What a record of PyTorch 2.7 and before is called now.
std::string modern_name(const std::string& old) {
  constexpr std::string_view kOldExtraFolder = "extra_files/";
  if (old == "serialized_exported_program.json") return model_record(kUsualName);
  if (old == "serialized_example_inputs.pt") return samples_record(kUsualName);
  if (old.starts_with("serialized_state_dict.")) return "data/weights/model.pt";
  if (old.starts_with("serialized_constants.")) return "data/constants/model.pt";
  return old.starts_with(kOldExtraFolder) ? std::string(kExtraFolder) + old.substr(kOldExtraFolder.size()) : old;
}

Archive open_archive(const Bytes& file) {
  const std::string start = file.text(1024);
  if (!Archive::begins(start)) fail(AB_ERROR_VALUE, "it is not a program: .pt2 and TorchScript files are zip archives");
  return PlainZip::begins(start) ? Archive(file, modern_name) : Archive(file);
}

// Fails unless the archive has some or is TorchScript.
std::vector<std::string> program_names(const Archive& archive) {
  constexpr std::string_view kFolder = "models/", kSuffix = ".json";
  std::set<std::string> names;
  for (const std::string& record : archive.names()) {
    if (record.starts_with(kFolder) && record.ends_with(kSuffix))
      names.insert(record.substr(kFolder.size(), record.size() - kFolder.size() - kSuffix.size()));
    if (record.starts_with(kCompiledFolder))
      names.insert(
          record.substr(kCompiledFolder.size(), record.find('/', kCompiledFolder.size()) - kCompiledFolder.size()));
  }
  if (names.empty() && !(archive.has("constants.pkl") && weights::has_methods(archive))) {
    fail(AB_ERROR_VALUE, archive.has("data.pkl") ? "it holds weights and no program: load it as weights"
                                                 : "it is not a program: it has no models/model.json");
  }
  return {names.begin(), names.end()};
}

std::string chosen_name(const std::vector<std::string>& names, const char* wanted) {
  if (!wanted && names.size() <= 1) return names.empty() ? "" : names[0];
  const std::string name = wanted ? wanted : kUsualName, listed = "'" + c10::Join("', '", names) + "'";
  if (std::ranges::count(names, name)) return name;
  if (names.empty()) fail(AB_ERROR_VALUE, "argument 'name' is for .pt2 files, and this is TorchScript");
  if (wanted) fail(AB_ERROR_VALUE, "it has no program '", name, "', only ", listed);
  fail(AB_ERROR_VALUE, "it holds the programs ", listed, ": give the name of one");
}

ProgramPointer load_package_bytes(const Archive& archive, std::string_view bytes, const std::string& name,
                                  std::optional<c10::Device> device) {
  const Descriptor copy(memfd_create("atenbind-package", MFD_CLOEXEC));
  if (!copy) fail_system("copy the package", errno);
  while (!bytes.empty()) {
    const ssize_t written = write(*copy, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) fail_system("copy the package", errno);
    bytes.remove_prefix(std::max<ssize_t>(written, 0));
  }
  return load_aot_inductor(archive, c10::str("/proc/self/fd/", *copy), name, device);
}

// The file is at `path`, or else is `memory`.
ProgramPointer read_program(const Bytes& file, const char* path, std::string_view memory, const LoadOptions& options) {
  const Unrecorded loading;
  const Archive archive = open_archive(file);
  const std::vector<std::string> names = program_names(archive);
  const std::string name = chosen_name(names, options.name);
  if (archive.has(model_record(name))) return load_exported(archive, name, options.device, options.allow_code);

  const char* kind = names.empty() ? "TorchScript" : "an AOTInductor package";
  if (!options.allow_code) {
    fail(AB_ERROR_VALUE, "it is ", kind,
         ", which holds code that loading would run. If you trust the file, load it with allow_code=True");
  }
  if (options.access == Bytes::Access::kMap)
    fail(AB_ERROR_VALUE, "it is ", kind, ", which cannot be mapped: load it without mmap");
  const ProgramPointer program = names.empty() ? load_torchscript(archive, options.device)
                                 : path        ? load_aot_inductor(archive, path, name, options.device)
                                               : load_package_bytes(archive, memory, name, options.device);
  // libtorch's loaders choose the device themselves if none was named.
  follow_libtorch();
  return program;
}

ProgramPointer open_program(const char* path, const char* name, ab_device device, bool allow_code, bool mapped) {
  const LoadOptions options{name, in::optional_device(device, "device"), allow_code,
                            mapped ? Bytes::Access::kMap : Bytes::Access::kRead};
  return about_file(in::string(path, "path"), [&] {
    const Bytes file = Bytes::open(path, options.access);
    return file.whole([&] { return read_program(file, path, {}, options); });
  });
}

}  // namespace

ExtraFiles read_extra_files(const Archive& archive) {
  ExtraFiles files;
  for (const std::string& name : archive.names()) {
    if (name.starts_with(kExtraFolder)) files[name.substr(kExtraFolder.size())] = archive.read(name).text();
  }
  return files;
}

}  // namespace ab::programs

using namespace ab;
using namespace ab::programs;

ab_error* ab_program_load(ab_program* result, const char* path, ab_device device, int allow_code) {
  return guarded(__func__, [&] { give_new(result, open_program(path, nullptr, device, allow_code, false)); });
}

ab_error* ab_program_load_mapped(ab_program* result, const char* path, ab_device device, int allow_code) {
  return guarded(__func__, [&] { give_new(result, open_program(path, nullptr, device, allow_code, true)); });
}

ab_error* ab_program_load_named(ab_program* result, const char* path, const char* name, ab_device device,
                                int allow_code, int mapped) {
  return guarded(__func__, [&] {
    give_new(result, open_program(path, std::string(in::string(name, "name")).c_str(), device, allow_code, mapped));
  });
}

ab_error* ab_program_load_bytes(ab_program* result, const void* data, size_t nbytes, const char* name, ab_device device,
                                int allow_code) {
  return guarded(__func__, [&] {
    const Bytes file = Bytes::borrow(data, nbytes);
    const LoadOptions options{name, in::optional_device(device, "device"), allow_code != 0, Bytes::Access::kRead};
    give_new(result, read_program(file, nullptr, {static_cast<const char*>(data), nbytes}, options));
  });
}

ab_error* ab_program_names(char*** result, int* result_len, const char* path) {
  return guarded(__func__, [&] {
    about_file(in::string(path, "path"), [&] {
      const Bytes file = Bytes::open(path);
      give(file.whole([&] { return program_names(open_archive(file)); }), out::Strings(result, result_len));
    });
  });
}

ab_error* ab_program_names_in_bytes(char*** result, int* result_len, const void* data, size_t nbytes) {
  return guarded(__func__, [&] {
    give(program_names(open_archive(Bytes::borrow(data, nbytes))), out::Strings(result, result_len));
  });
}

ab_error* ab_program_save(ab_program self, const char* path) {
  return guarded(__func__, [&] {
    const Unrecorded saving;
    const std::string file(in::string(path, "path"));
    about_file(file, [&] { in::object(self, "self")->save(file); });
  });
}
