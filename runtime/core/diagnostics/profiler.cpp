// libtorch's profiler, Kineto, with its Chrome trace and a table of the time by operator.
#include <c10/util/ScopeExit.h>
#include <torch/csrc/autograd/profiler_kineto.h>
#include <unistd.h>

#include <iomanip>

#include "core/devices/backend.h"
#include "core/files/bytes.h"
#include "core/files/files.h"
#include "core/tensors/values.h"
#include "generated/runtime/closures.h"

namespace ab {
namespace {

namespace kineto = torch::autograd::profiler;
using torch::profiler::impl::ActivityType;

// Times are in nanoseconds. Self time leaves out the operators that this one called.
struct Row {
  std::string name;
  int64_t calls = 0, self_time = 0, total_time = 0, device_time = 0;
};

// Longest first.
std::vector<Row> rows_of(const kineto::ProfilerResult& result) {
  std::map<std::string, Row> named;
  std::vector<const kineto::KinetoEvent*> on_host;
  for (const kineto::KinetoEvent& event : result.events()) {
    if (event.name() == "[memory]") continue;
    Row& row = named.try_emplace(event.name(), event.name()).first->second;
    ++row.calls;
    if (event.deviceType() != c10::kCPU) {
      row.device_time += event.durationNs();
    } else if (!event.isAsync()) {
      on_host.push_back(&event);
    }
  }
  std::ranges::sort(on_host, {},
                    [](auto* event) { return std::tuple(event->startThreadId(), event->startNs(), ~event->endNs()); });
  std::vector<const kineto::KinetoEvent*> open;
  for (const auto* event : on_host) {
    while (!open.empty() &&
           (open.back()->startThreadId() != event->startThreadId() || open.back()->endNs() < event->endNs())) {
      open.pop_back();
    }
    Row& row = named[event->name()];
    row.self_time += event->durationNs();
    if (!open.empty()) named[open.back()->name()].self_time -= event->durationNs();
    // An operator that calls another of its own overloads counts that time once.
    if (std::ranges::none_of(open, [&](auto* outer) { return outer->name() == row.name; })) {
      row.total_time += event->durationNs();
    }
    open.push_back(event);
  }
  std::vector<Row> rows;
  for (auto& [name, row] : named) rows.push_back(std::move(row));
  std::ranges::stable_sort(rows, {}, [](const Row& row) { return -row.self_time - row.device_time; });
  return rows;
}

std::string table_of(const std::vector<Row>& rows, size_t limit) {
  const auto shown = c10::ArrayRef(rows).slice(0, std::min(limit, rows.size()));
  size_t width = 4;
  for (const Row& row : shown) width = std::max(width, row.name.size());
  int64_t whole = 0;
  for (const Row& row : rows) whole += row.self_time;
  const bool has_device = std::ranges::any_of(rows, &Row::device_time);
  std::ostringstream text;
  text.imbue(std::locale::classic());
  text << std::fixed << std::setprecision(3);
  const auto line = [&](const std::string& name, auto device, auto... cells) {
    text << std::left << std::setw(width) << name << std::right;
    ((text << std::setw(12) << cells), ...);
    if (has_device) text << std::setw(12) << device;
    text << "\n";
  };
  line("Name", "Device ms", "Calls", "Self %", "Self ms", "Total ms");
  for (const Row& row : shown) {
    line(row.name, row.device_time / 1e6, row.calls, 100.0 * row.self_time / std::max<int64_t>(whole, 1),
         row.self_time / 1e6, row.total_time / 1e6);
  }
  if (shown.size() < rows.size()) text << "and " << rows.size() - shown.size() << " more\n";
  return text.str();
}

class Profile {
 public:
  explicit Profile(std::unique_ptr<kineto::ProfilerResult> result)
      : rows(rows_of(*result)), result_(std::move(result)) {}

  void export_trace(const std::filesystem::path& path) {
    const std::lock_guard lock(mutex_);
    AtomicFile file(path);
    // Kineto writes a trace only once, and only logs a failure.
    if (trace_.empty()) {
      const std::string name = c10::str("atenbind-trace-", getpid(), "-", reinterpret_cast<uintptr_t>(this));
      const ScratchFile scratch(std::filesystem::temp_directory_path(), name, 0600);
      // Kineto renames a file of its own over this one, and `scratch` removes only the file that it made.
      const auto remove_trace = c10::make_scope_exit([&] { unlink(scratch.path().c_str()); });
      result_->save(scratch.path());
      if (std::filesystem::file_size(scratch.path()) == 0)
        fail(AB_ERROR_RUNTIME, "the profiler could not write its trace to ", scratch.path().parent_path());
      trace_ = Bytes::open(scratch.path()).text();
    }
    file.write(trace_);
    file.commit();
  }

  const std::vector<Row> rows;

 private:
  std::mutex mutex_;
  const std::unique_ptr<kineto::ProfilerResult> result_;
  std::string trace_;
};

// Kineto has one trace for the process.
std::atomic<bool> is_profiling = false;
thread_local bool is_profiling_here = false;

void start_profiler(bool record_shapes, bool profile_memory) {
  if (kineto::profilerEnabled() || is_profiling.exchange(true)) fail(AB_ERROR_RUNTIME, "a profiler is running already");
  try {
    const torch::profiler::impl::ProfilerConfig config(torch::profiler::impl::ProfilerState::KINETO, record_shapes,
                                                       profile_memory);
    std::set activities{ActivityType::CPU};
    if (at::hasCUDA()) activities.insert(ActivityType::CUDA);
    if (at::hasXPU()) activities.insert(ActivityType::XPU);
    kineto::prepareProfiler(config, activities);
    kineto::enableProfiler(config, activities);
  } catch (...) {
    is_profiling = false;
    throw;
  }
  is_profiling_here = true;
}

// A trace leaves out the kernels that have not finished when it ends. Kineto traces none of a vendor's.
void wait_for_kernels() {
  for (Backend* backend : started_accelerators()) {
    if (backend->type == c10::kPrivateUse1) continue;
    for (c10::DeviceIndex i = 0; i < backend->count(); ++i) {
      if (backend->is_in_use(i)) backend->guard().synchronizeDevice(i);
    }
  }
}

std::unique_ptr<kineto::ProfilerResult> stop_profiler() {
  if (!std::exchange(is_profiling_here, false)) fail(AB_ERROR_RUNTIME, "this thread has not started the profiler");
  const auto release = c10::make_scope_exit([] { is_profiling = false; });
  try {
    wait_for_kernels();
  } catch (...) {
    kineto::disableProfiler();
    throw;
  }
  return kineto::disableProfiler();
}

}  // namespace

AB_HANDLE(profile, Profile);

}  // namespace ab

using namespace ab;

ab_error* ab_profiler_start(int record_shapes, int profile_memory) {
  return guarded(__func__, [&] { start_profiler(record_shapes, profile_memory); });
}

ab_error* ab_profiler_stop(ab_profile* result) {
  return guarded(__func__, [&] { give_new(result, stop_profiler()); });
}

ab_error* ab_profiler_run(ab_profile* result, ab_closure function, int record_shapes, int profile_memory) {
  return guarded(__func__, [&] {
    const closures::HostFunction body(function, "function");
    start_profiler(record_shapes, profile_memory);
    try {
      body();
    } catch (...) {
      stop_profiler();
      throw;
    }
    give_new(result, stop_profiler());
  });
}

ab_error* ab_profile_table(char** result, ab_profile self, int64_t row_limit) {
  return guarded(__func__, [&] {
    if (row_limit < -1)
      fail(AB_ERROR_VALUE, "argument 'row_limit' is ", row_limit, ", but must be -1 for all, or a count");
    give(table_of(in::object(self, "self").rows, row_limit), out::String(result));
  });
}

ab_error* ab_profile_rows(ab_value* result, ab_profile self) {
  return guarded(__func__, [&] {
    std::vector<c10::IValue> items;
    for (const Row& row : in::object(self, "self").rows) {
      auto item = make_dict();
      item.insert("name", row.name);
      item.insert("calls", row.calls);
      item.insert("self_seconds", row.self_time / 1e9);
      item.insert("total_seconds", row.total_time / 1e9);
      item.insert("device_seconds", row.device_time / 1e9);
      items.emplace_back(std::move(item));
    }
    give_new(result, make_list(items));
  });
}

ab_error* ab_profile_export_chrome_trace(ab_profile self, const char* path) {
  return guarded(__func__, [&] {
    Profile& profile = in::object(self, "self");
    const std::filesystem::path file(in::string(path, "path"));
    about_file(file, [&] { profile.export_trace(file); });
  });
}

void ab_profile_free(ab_profile self) { retire(self); }
