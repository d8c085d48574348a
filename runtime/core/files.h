// Files of tensors: reading by mapping, and writing whole or not at all. Errors leave the file's name to `about_file`.
#pragma once

#include <ATen/core/Tensor.h>

#include <cstdio>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

#include "core/error.h"

namespace caffe2::serialize {
class PyTorchStreamReader;
class PyTorchStreamWriter;
}  // namespace caffe2::serialize

namespace ab {

// Throws the exception being handled again, as the same kind, with this in front of its message.
[[noreturn]] void rethrow_with(const std::string& context);

// Runs `body`, and puts the path in front of any error.
template <class Body>
auto about_file(const std::filesystem::path& path, Body body) {
  try {
    return body();
  } catch (...) {
    rethrow_with(path.string() + ": ");
  }
}

// Bytes, with whatever keeps them alive.
class Bytes {
 public:
  // Privately: pages are read when first touched, and writing to them leaves the file as it is.
  static Bytes map(const std::filesystem::path& path);
  Bytes(std::shared_ptr<void> owner, std::string_view view) : owner_(std::move(owner)), view_(view) {}

  std::string_view view() const { return view_; }
  size_t size() const { return view_.size(); }
  // Fails, naming `what`, unless the part lies within.
  Bytes slice(uint64_t offset, uint64_t size, std::string_view what) const;
  // A CPU tensor of one dimension over the same memory, or over a copy if the processor needs it aligned.
  at::Tensor tensor(c10::ScalarType dtype) const;

 private:
  std::shared_ptr<void> owner_;
  std::string_view view_;
};

// A zip file as torch.save and torch.export.save write it. Names are given without the one top folder.
class Archive {
 public:
  static bool begins(std::string_view data) { return data.starts_with("PK\3\4"); }
  explicit Archive(Bytes file);
  ~Archive();

  bool has(const std::string& name) const;
  std::vector<std::string> names() const;
  // A part of the file itself, unless someone has compressed it.
  Bytes read(const std::string& name) const;

 private:
  Bytes file_;
  std::unique_ptr<caffe2::serialize::PyTorchStreamReader> reader_;
};

// Written beside its place, and moved there by `commit`. Otherwise it leaves no trace.
class AtomicFile {
 public:
  explicit AtomicFile(const std::filesystem::path& path);
  AtomicFile(const AtomicFile&) = delete;
  ~AtomicFile();

  // A failure is kept for `finish`, since the zip writer calls this from C and from its destructor.
  void write(std::string_view data) noexcept;
  // Puts all on the disk. Several files can be finished before any is committed.
  void finish();
  void commit();

 private:
  std::filesystem::path target_, partial_;
  std::FILE* file_;
  int error_ = 0;
};

// Gives `fill` a writer of an Archive whose bytes go to `sink`, which must not throw.
void write_archive(const std::function<void(std::string_view)>& sink,
                   const std::function<void(caffe2::serialize::PyTorchStreamWriter&)>& fill);

}  // namespace ab
