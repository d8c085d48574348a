// Recording work into a graph, and changing it afterwards.
#pragma once

#include <map>
#include <thread>
#include <unordered_map>

#include "simulator/streams.h"
#include "simulator/task.h"

namespace ab::device {

struct Node {
  enum Kind { kTask, kWait, kSet, kClear };

  Kind kind;
  StreamKey stream;
  Nanos start;                       // From the start of the graph.
  std::shared_ptr<const Task> task;  // In a task group it may be replaced, under the lock.
  std::shared_ptr<Flag> flag;
  int64_t group = 0;
};

// In the order of capture, which is one that respects every wait between its streams.
using Program = std::vector<Node>;

// Guarded by the lock, which each function here but the first two needs held.
struct Capture : std::enable_shared_from_this<Capture> {
  static std::shared_ptr<Capture> begin(Stream& origin, PoolId pool, ab_graph_capture_mode mode);
  // Releases the streams and puts memory back as it was. Returns a stream that was left forked, if one was.
  const Stream* end();

  // The stream's lane, after drawing the stream into the capture if it is not yet part of it.
  Lane& join(Stream& stream);
  Lane& lane(Stream& stream) { return branches.at(&stream).lane; }
  void add_flag_step(Stream& stream, Node::Kind kind, std::shared_ptr<Flag> flag);
  // Describes a race between its branches, if the task makes one.
  std::string add_task(Stream& stream, const std::shared_ptr<const Task>& task);

  struct Branch {
    Lane lane;
    uint64_t last_work = 1;  // The epoch that the origin must have waited for by the end.
    int64_t open_group = 0;
  };

  uint64_t id;
  Stream* origin;
  PoolId pool;
  ab_graph_capture_mode mode;
  std::thread::id thread = std::this_thread::get_id();
  std::shared_ptr<Program> program = std::make_shared<Program>();
  std::map<Stream*, Branch> branches;
  // Captured work does not run beside the work outside, so it has histories of its own.
  std::unordered_map<const History*, History> histories;
  std::mutex undo_mutex;
  Undo undo;
};

struct TaskUpdate {
  std::shared_ptr<Program> program;
  int64_t group;
  std::vector<std::shared_ptr<Task>> tasks;
};

// The lock must be held for these two.
std::shared_ptr<Capture> find_capture(uint64_t id);
bool capture_restricts_this_thread();

// Takes an operator that cannot run now, for the stream's capture, its update or its backlog.
void divert(const Kernel& kernel, Frame& frame, Stack* stack, Stream& stream);

bool is_capturing(const Stream& stream);
void begin_task_group(Stream& stream);
int64_t end_task_group(Stream& stream);
void begin_task_update(Stream& stream, int64_t group);
void end_task_update(Stream& stream);

}  // namespace ab::device
