// The containers of torch.save and of libtorch's archives: where the pickle lies, and where its storages do.
#include "core/weights/rebuilder.h"
#include "core/weights/torch_file.h"

namespace ab::weights {
namespace {

using c10::IValue;

// The pickle of the number with which the old format begins: after the protocol and any frame, and in protocol 1.
constexpr std::string_view kOldMagic = "\x8a\x0a\x6c\xfc\x9c\x46\xf9\x20\x6a\xa8\x50\x19";
constexpr std::string_view kOldMagicAsText = "L119547037146038801333356L\n";

IValue read_zipped(const Bytes& file, c10::Device device, bool opens_subclasses) {
  const Archive archive(file);
  const bool is_module = archive.has("constants.pkl");
  if (archive.has("archive_format") || (is_module && has_methods(archive))) {
    fail(AB_ERROR_VALUE, "it holds a program, not weights: load it as a program");
  }
  archive.check_byte_order();
  Bytes data = archive.read("data.pkl");
  Rebuilder rebuilder([&](const std::string& key) { return archive.read("data/" + key); }, device, data.size(),
                      opens_subclasses);
  Pickles pickles;
  const Pickled& root = pickles.read(data);
  return is_module ? rebuilder.run_module(root) : rebuilder.run(root);
}

// The magic number, a version, the machine, the contents, the storages' keys; then each one's length and elements.
IValue read_unzipped(const Bytes& file, c10::Device device, bool opens_subclasses) {
  Bytes rest = file;
  Pickles pickles;
  for (int i = 0; i < 3; ++i) pickles.read(rest);
  const Pickled& root = pickles.read(rest);
  const Pickled& keys = pickles.read(rest);
  std::map<std::string, size_t> element_sizes;
  for (const Pickled& node : pickles.nodes()) {
    // A pickled model has ids of another kind, for its classes.
    if (node.kind != Pickled::kPersistent || text_of(part(node.arguments, 0)) != "storage") continue;
    const StorageId id(node);
    element_sizes[id.key] = c10::elementSize(id.dtype);
  }
  std::map<std::string, Bytes> storages;
  uint64_t offset = file.size() - rest.size();
  // A storage is located only when a tensor first needs it, so that an error can name that tensor.
  auto next_key = keys.items.begin();
  const auto find_storage = [&](const std::string& wanted) {
    while (!storages.contains(wanted)) {
      if (next_key == keys.items.end() || !element_sizes.contains(text_of(**next_key))) malformed();
      const std::string& key = text_of(**next_key++);
      uint64_t count;
      file.slice(offset, sizeof count, "a storage's length").read(reinterpret_cast<char*>(&count));
      const Bytes data =
          file.slice(offset + sizeof count, std::min(count, file.size()) * element_sizes[key], "a storage");
      offset += sizeof count + data.size();
      storages.emplace(key, data);
    }
    return storages.at(wanted);
  };
  return Rebuilder(find_storage, device, file.size() - rest.size(), opens_subclasses).run(root);
}

}  // namespace

bool is_torch_file(std::string_view data) {
  return Archive::begins(data) || data.starts_with(kOldMagicAsText) ||
         (data.starts_with('\x80') && data.substr(0, 32).find(kOldMagic) != data.npos);
}

bool has_methods(const Archive& archive) {
  return std::ranges::any_of(archive.names(), [&](const std::string& name) {
    return name.starts_with("code/") && name.ends_with(".py") &&
           archive.read(name).text().find("\n  def ") != name.npos;
  });
}

IValue read_torch_file(const Bytes& file, c10::Device device) {
  return (Archive::begins(file.text(4)) ? read_zipped : read_unzipped)(file, device, false);
}

IValue read_opening_subclasses(const Bytes& file, c10::Device device) {
  return (Archive::begins(file.text(4)) ? read_zipped : read_unzipped)(file, device, true);
}

}  // namespace ab::weights
