#include "npu/simulator/graphs/recording.h"

#include "core/handles/error.h"

namespace ab::device {
namespace {

// Guarded by the lock.
auto& task_groups = *new std::map<int64_t, std::weak_ptr<Program>>;

std::shared_ptr<Recording> recording_of(const Stream& stream) {
  return std::static_pointer_cast<Recording>(stream.capture);
}

Capture::Branch& captured_branch(Stream& stream, std::string_view action) {
  if (!stream.capture) {
    fail(AB_ERROR_CAPTURE, action, " needs a stream that is being captured, and ", stream_name(stream.key()),
         " is not");
  }
  return stream.capture->branches.at(&stream);
}

}  // namespace

const Stream* Recording::finish() {
  const Stream* forked = [&] {
    const auto held = lock();
    return end();
  }();
  const std::lock_guard held(undo_mutex);
  undo.restore();
  return forked;
}

void Recording::add_flag_step(Stream& stream, Flag::Step step, std::shared_ptr<Flag> flag) {
  Branch& branch = branches.at(&stream);
  branch.last_work = branch.lane.now.epoch;
  program->push_back({stream.key(), branch.lane.time, nullptr, 0, std::move(flag), step});
}

std::string Recording::add_task(Stream& stream, const std::shared_ptr<const Task>& task) {
  if (stream.capture.get() != this) fail(AB_ERROR_CAPTURE, "another thread ended the capture during ", task->op().name);
  Branch& branch = branches.at(&stream);
  Uses uses = task->uses();
  for (Use& use : uses) use.history = &histories[use.history];
  std::string race = track(uses, task->actor(), branch.lane, Clock());
  if (!race.empty() && race_mode == AB_NPU_CHECK_ERROR) return race;

  branch.last_work = branch.lane.now.epoch;
  program->push_back({stream.key(), branch.lane.time, task, branch.open_group});
  branch.lane.time += task->duration();
  return race;
}

void divert(const Kernel& kernel, Frame& frame, Stack* stack, Stream& stream) {
  std::shared_ptr<Recording> capture;
  std::shared_ptr<TaskUpdate> update;
  {
    const auto held = lock();
    capture = recording_of(stream);
    update = stream.update;
  }

  if (capture) kernel.op->limits.check_capture(kernel.op->schema);
  if (frame.has_incoming()) frame.await_incoming();

  // A capture puts memory back only at its end, so that each rehearsal sees what the earlier ones wrote.
  Undo at_once;
  if (capture) {
    const std::lock_guard held(capture->undo_mutex);
    capture->undo.prepare(frame, capture->id);
  } else {
    at_once.prepare(frame, stream.diversion);
  }
  const auto task = std::make_shared<Task>(kernel, frame, stack, stream);
  at_once.restore();

  if (!capture && !update) {
    return submit(stream, [task, &stream] {
      ReplayContext context;
      task->run(stream, std::nullopt, context);
      return true;
    });
  }
  std::string race;
  {
    const auto held = lock();
    if (capture) {
      race = capture->add_task(stream, task);
    } else {
      update->tasks.push_back(task);
    }
  }
  report_race(race);
}

void begin_task_group(Stream& stream) {
  const auto held = lock();
  Capture::Branch& branch = captured_branch(stream, "graph_task_group_begin");
  if (branch.open_group != 0) fail(AB_ERROR_CAPTURE, "a task group is already open on ", stream_name(stream.key()));
  branch.open_group = static_cast<int64_t>(++simulator->last_id);
}

int64_t end_task_group(Stream& stream) {
  const auto held = lock();
  const int64_t group = std::exchange(captured_branch(stream, "graph_task_group_end").open_group, 0);
  if (group == 0) fail(AB_ERROR_CAPTURE, "no task group is open on ", stream_name(stream.key()));
  // Removing expired groups only when the count is a power of two keeps the total time linear.
  if (std::has_single_bit(task_groups.size())) {
    std::erase_if(task_groups, [](const auto& entry) { return entry.second.expired(); });
  }
  task_groups[group] = recording_of(stream)->program;
  return group;
}

void begin_task_update(Stream& stream, int64_t group) {
  std::shared_ptr<Program> program;
  const auto held = lock();
  if (const auto found = task_groups.find(group); found != task_groups.end()) program = found->second.lock();
  if (!program) fail(AB_ERROR_CAPTURE, "task group ", group, " does not exist, or its graph has been reset");
  if (stream.capture || stream.update) {
    fail(AB_ERROR_CAPTURE, "a task update cannot begin on ", stream_name(stream.key()), ", which is being captured or ",
         "is already updating");
  }
  if (std::ranges::any_of(*program,
                          [&](const Node& node) { return node.group == group && node.stream == stream.key(); })) {
    fail(AB_ERROR_CAPTURE, "a task group cannot be updated on ", stream_name(stream.key()), ", which captured it");
  }
  stream.update = std::make_shared<TaskUpdate>(program, group);
  refresh_diversion(stream);
}

void end_task_update(Stream& stream) {
  // These own tensors, so they must be destroyed after the lock is released.
  std::shared_ptr<TaskUpdate> update;
  std::vector<std::shared_ptr<const Task>> replaced;
  const auto held = lock();
  update = std::exchange(stream.update, nullptr);
  if (!update) fail(AB_ERROR_CAPTURE, "no task update has begun on ", stream_name(stream.key()));
  refresh_diversion(stream);

  std::vector<Node*> nodes;
  std::vector<std::string> captured;
  std::vector<std::string> issued;
  for (Node& node : *update->program) {
    if (node.group != update->group) continue;
    nodes.push_back(&node);
    captured.push_back(node.task->op().name);
  }
  for (const auto& task : update->tasks) issued.push_back(task->op().name);
  if (captured != issued) {
    fail(AB_ERROR_CAPTURE, "a task update must issue the operators of its group, [", c10::Join(", ", captured),
         "], but it issued [", c10::Join(", ", issued), "]");
  }
  for (size_t i = 0; i < nodes.size(); ++i) update->tasks[i]->replace(nodes[i]->task);
  for (size_t i = 0; i < nodes.size(); ++i) replaced.push_back(std::exchange(nodes[i]->task, update->tasks[i]));
}

void abandon_recordings() {
  std::vector<std::shared_ptr<Recording>> recordings;
  std::vector<std::shared_ptr<TaskUpdate>> updates;
  {
    const auto held = lock();
    for (Device& device : simulator->devices) {
      for (Stream& stream : device.streams) {
        if (stream.capture) recordings.push_back(recording_of(stream));
        if (!stream.update) continue;
        updates.push_back(std::exchange(stream.update, nullptr));
        refresh_diversion(stream);
      }
    }
  }
  for (const auto& recording : recordings) recording->finish();
}

}  // namespace ab::device
