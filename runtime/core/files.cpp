#include "core/files.h"

#include <ATen/ATen.h>
#include <caffe2/serialize/inline_container.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstring>
#include <random>

#include "atenbind_core.h"

namespace ab {
namespace {

// Deflate cannot do better than about this, so a larger claim is false.
constexpr size_t kBestCompression = 1032;
constexpr size_t kZipMethodOffset = 8;
// Older safetensors files are not padded, so their tensors lie at odd addresses. x86-64 reads those as any other.
#ifdef __x86_64__
constexpr size_t kWidestUnaligned = 8;
#else
constexpr size_t kWidestUnaligned = 1;
#endif

[[noreturn]] void fail_system(const char* action, int number) {
  fail(AB_ERROR_RUNTIME, "cannot ", action, ": ", std::generic_category().message(number));
}

class BytesAdapter : public caffe2::serialize::ReadAdapterInterface {
 public:
  explicit BytesAdapter(std::string_view data) : data_(data) {}
  size_t size() const override { return data_.size(); }
  size_t read(uint64_t position, void* buffer, size_t count, const char*) const override {
    return position > data_.size() ? 0 : data_.copy(static_cast<char*>(buffer), count, position);
  }

 private:
  std::string_view data_;
};

template <class Body>
auto reading_zip(Body body) {
  try {
    return body();
  } catch (const c10::Error& error) {
    const std::string_view cause = error.msg();
    fail(AB_ERROR_VALUE, "the zip archive is truncated, damaged or not PyTorch's (", cause.substr(0, cause.find(". ")),
         ")");
  }
}

}  // namespace

void rethrow_with(const std::string& context) {
  const std::unique_ptr<ab_error, void (*)(ab_error*)> error(current_error("_"), ab_error_free);
  const std::string_view message = ab_error_message(error.get());
  fail(ab_error_get_kind(error.get()), context, message.substr(message.starts_with("_: ") ? 3 : 0));
}

Bytes Bytes::map(const std::filesystem::path& path) {
  // Without O_NONBLOCK, opening a pipe would wait for its writer.
  const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (file < 0) fail_system("open it", errno);
  const std::shared_ptr<void> closer(nullptr, [file](void*) { close(file); });
  struct stat status;
  if (fstat(file, &status) != 0) fail_system("open it", errno);
  if (!S_ISREG(status.st_mode))
    fail(AB_ERROR_VALUE, S_ISDIR(status.st_mode) ? "it is a folder, not a file" : "it is not a regular file");
  const size_t size = status.st_size;
  if (size == 0) fail(AB_ERROR_VALUE, "the file is empty");
  void* memory = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_NORESERVE, file, 0);
  if (memory == MAP_FAILED) fail_system("map it", errno);
  return {std::shared_ptr<void>(memory, [size](void* start) { munmap(start, size); }),
          {static_cast<char*>(memory), size}};
}

Bytes Bytes::slice(uint64_t offset, uint64_t size, std::string_view what) const {
  if (offset > view_.size() || size > view_.size() - offset) {
    fail(AB_ERROR_VALUE, what, " takes ", size, " bytes from byte ", offset, ", but there are only ", view_.size(),
         ": the file is truncated or damaged");
  }
  return {owner_, view_.substr(offset, size)};
}

at::Tensor Bytes::tensor(c10::ScalarType dtype) const {
  const size_t element = c10::elementSize(dtype);
  const int64_t count = view_.size() / element;
  const auto options = at::TensorOptions(dtype).device(at::kCPU);
  if (count > 0 && (element <= kWidestUnaligned || reinterpret_cast<uintptr_t>(view_.data()) % element == 0)) {
    return at::from_blob(const_cast<char*>(view_.data()), {count}, [owner = owner_](void*) {}, options);
  }
  at::Tensor copy = at::empty({count}, options);
  view_.copy(static_cast<char*>(copy.mutable_data_ptr()), count * element);
  return copy;
}

Archive::Archive(Bytes file) : file_(std::move(file)) {
  reader_ = reading_zip([&] {
    return std::make_unique<caffe2::serialize::PyTorchStreamReader>(std::make_shared<BytesAdapter>(file_.view()));
  });
}

Archive::~Archive() = default;

bool Archive::has(const std::string& name) const {
  return reading_zip([&] { return reader_->hasRecord(name); });
}

std::vector<std::string> Archive::names() const {
  return reading_zip([&] { return reader_->getAllRecords(); });
}

Bytes Archive::read(const std::string& name) const {
  const std::string what = "the record '" + name + "'";
  if (!has(name)) fail(AB_ERROR_VALUE, what, " is missing from the archive");
  const auto [header, size] =
      reading_zip([&] { return std::pair(reader_->getRecordHeaderOffset(name), reader_->getRecordSize(name)); });
  if (file_.slice(header + kZipMethodOffset, 2, what).view() == std::string_view("\0\0", 2)) {
    return file_.slice(reading_zip([&] { return reader_->getRecordOffset(name); }), size, what);
  }
  if (size / kBestCompression > file_.size())
    fail(AB_ERROR_VALUE, what, " claims ", size, " bytes, which cannot be true");
  const auto inflated =
      std::make_shared<at::DataPtr>(std::get<0>(reading_zip([&] { return reader_->getRecord(name); })));
  return {inflated, {static_cast<const char*>(inflated->get()), size}};
}

AtomicFile::AtomicFile(const std::filesystem::path& path) {
  std::error_code error;
  // Through a link, as an ordinary write would go.
  target_ = std::filesystem::weakly_canonical(path, error);
  if (error) fail_system("write it", error.value());
  struct stat old;
  const bool exists = stat(target_.c_str(), &old) == 0;
  if (exists && !S_ISREG(old.st_mode)) fail(AB_ERROR_VALUE, "cannot write it: it is not a regular file");
  if (exists && access(target_.c_str(), W_OK) != 0) fail_system("write it", errno);
  partial_ = target_.parent_path() / c10::str(".", std::random_device()(), ".atenbind-partial");
  file_ = std::fopen(partial_.c_str(), "wbxe");
  if (!file_) fail_system("write it", errno);
  if (exists) fchmod(fileno(file_), old.st_mode & 0777);
}

AtomicFile::~AtomicFile() {
  if (file_) std::fclose(file_);
  if (!partial_.empty()) unlink(partial_.c_str());
}

void AtomicFile::write(std::string_view data) noexcept {
  if (!error_ && !data.empty() && std::fwrite(data.data(), data.size(), 1, file_) != 1) error_ = errno;
}

void AtomicFile::finish() {
  if (file_) {
    if (!error_ && (std::fflush(file_) != 0 || fsync(fileno(file_)) != 0)) error_ = errno;
    if (std::fclose(std::exchange(file_, nullptr)) != 0 && !error_) error_ = errno;
  }
  if (error_) fail_system("write it", error_);
}

void AtomicFile::commit() {
  finish();
  if (std::rename(partial_.c_str(), target_.c_str()) != 0) fail_system("write it", errno);
  partial_.clear();
}

void write_archive(const std::function<void(std::string_view)>& sink,
                   const std::function<void(caffe2::serialize::PyTorchStreamWriter&)>& fill) {
  caffe2::serialize::PyTorchStreamWriter writer([&](const void* data, size_t size) {
    sink({static_cast<const char*>(data), size});
    return size;
  });
  fill(writer);
  writer.writeEndOfFile();
}

}  // namespace ab
