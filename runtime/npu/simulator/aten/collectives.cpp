// Orders collectives among the streams. The torch_npu layer says what is read and written, and moves the data.
#include <c10/core/StreamGuard.h>
#include <torch/csrc/distributed/c10d/Types.hpp>
#include <torch/csrc/distributed/c10d/Work.hpp>

#include "npu/simulator/aten/backend.h"
#include "npu/simulator/aten/issue.h"
#include "npu/simulator/memory/incoming.h"
#include "npu/simulator/streams/ordering.h"

namespace ab::device {
namespace {

// The torch_npu layer implements this operator. It starts the transfer that `plan` names, and returns a ticket.
constexpr const char* kBeginSchema = "begin_transfer(int plan, Tensor[] reads, Tensor[] writes) -> int";
constexpr int64_t kNoTicket = 0;

int64_t begin_transfer(int64_t plan, c10::ArrayRef<c10::IValue> reads_and_writes) {
  static const auto op = c10::Dispatcher::singleton().findSchemaOrThrow("atenbind::begin_transfer", "");
  Stack stack{plan};
  for (const c10::IValue& list : reads_and_writes) {
    // Make new aliases: these outlive the call, and the given ones are reused by later operators.
    std::vector<at::Tensor> aliases;
    for (const at::Tensor& tensor : list.toTensorVector()) aliases.push_back(tensor.alias());
    stack.emplace_back(std::move(aliases));
  }
  op.redispatchBoxed(c10::DispatchKeySet(c10::DispatchKey::CPU), &stack);
  return stack[0].toInt();
}

// Messages and the timeline show it under the collective's name.
const Operator& named_transfer(const std::string& name) {
  static const Operator& generic = describe(c10::Dispatcher::singleton().findSchemaOrThrow("atenbind::transfer", ""));
  static auto& known = *new std::map<std::string, Operator>;
  const auto held = lock();
  const auto [entry, added] = known.try_emplace(name, generic);
  if (added) {
    entry->second.name = name;
    entry->second.collective = true;
  }
  return entry->second;
}

// As on a card, `wait` and the future order the caller's stream after the collective's, and the host learns nothing.
// `wait` also holds the real thread until the other ranks have done their part, so that it can raise their errors.
class CollectiveWork final : public c10d::Work {
 public:
  CollectiveWork(int64_t ticket, Stream& stream, std::vector<at::Tensor> results, bool barrier)
      : ticket_(ticket), device_(stream.device), results_(std::move(results)), barrier_(barrier) {
    done_.record(stream);
    const c10::StreamGuard guard(stream.unwrap());
    future_ = c10::make_intrusive<c10::ivalue::Future>(c10::ListType::ofTensors(),
                                                       std::vector{c10::Device(kNpu, stream.device)});
    future_->markCompleted(results_);
  }

  bool isCompleted() override { return is_over(0) && (exception() || done_.query()); }
  std::vector<at::Tensor> result() override { return results_; }
  c10::intrusive_ptr<c10::ivalue::Future> getFuture() override { return future_; }
  void synchronize() override { done_.block(current_stream(device_)); }
  void blockCurrentStream() override { synchronize(); }

  bool wait(std::chrono::milliseconds timeout) override {
    const double seconds = std::chrono::duration<double>(timeout).count();
    TORCH_CHECK_WITH(DistBackendError, is_over(seconds > 0 ? seconds : -1),
                     "hccl: the other ranks did not join within the timeout of wait, ", seconds, " s");
    if (const std::exception_ptr error = exception()) std::rethrow_exception(error);
    synchronize();
    if (barrier_) wait_for_device(device_, "barrier");
    return true;
  }

 private:
  bool is_over(double seconds) {
    try {
      return ticket_ == kNoTicket || await_transfer(ticket_, seconds);
    } catch (const c10::DistBackendError&) {
      const std::lock_guard held(mutex_);
      exception_ = std::current_exception();
      return true;
    }
  }

  const int64_t ticket_;
  const DeviceIndex device_;
  const std::vector<at::Tensor> results_;
  const bool barrier_;
  Event done_;
  c10::intrusive_ptr<c10::ivalue::Future> future_;
};

// `results` is what the future holds, and is not empty. `group` chooses among hccl's streams.
c10::intrusive_ptr<c10d::Work> collective(at::TensorList reads, at::TensorList writes, at::TensorList results,
                                          std::string name, int64_t group, int64_t plan) {
  const DeviceIndex device = resolve_device(results.at(0).device().index());
  Stream& stream = hccl_stream(device, group);
  wait_stream(stream, current_stream(device));

  // In a graph or behind an ExternalEvent it runs later, and must then finish before the stream's next operator.
  const bool later = stream.diversion != 0;
  const auto ticket = std::make_shared<int64_t>(kNoTicket);
  const Body body = [=](Stack* stack) {
    const Stack lists = torch::jit::pop(*stack, 2);
    if (Running::current().is_rehearsal()) return;
    const int64_t begun = begin_transfer(plan, lists);
    if (!later) {
      *ticket = begun;
    } else if (!lists[1].toListRef().empty()) {
      await_transfer(begun);
    }
  };
  Stack stack{reads, writes};
  issue({.op = &named_transfer(name), .body = &body, .bytes_per_nano = kLinkBytesPerNano}, &stack, &stream);
  expect_incoming(later ? at::TensorList() : writes, *ticket);
  for (const at::TensorList list : {reads, writes}) {
    for (const at::Tensor& tensor : list) record_stream(tensor.storage().data_ptr(), stream);
  }
  return c10::make_intrusive<CollectiveWork>(*ticket, stream, results.vec(), name == "hccl::barrier");
}

// A ReduceOp's number, and the factor of a PREMUL_SUM, which a kernel in Python cannot get at.
std::tuple<int64_t, double, std::optional<at::Tensor>> unpack_reduction(const c10::intrusive_ptr<c10d::ReduceOp>& op) {
  if (op->op_ != c10d::ReduceOp::PREMUL_SUM) return {op->op_, 1, std::nullopt};
  TORCH_CHECK_VALUE(op->supplement_, "PREMUL_SUM needs a factor");
  const auto& factor = static_cast<const c10d::NCCLPreMulSumSupplement&>(*op->supplement_);
  if (factor.tensor_factor.defined()) return {op->op_, 1, factor.tensor_factor};
  return {op->op_, factor.double_factor, std::nullopt};
}

}  // namespace

void register_collectives() {
  torch::Library& own = definitions("atenbind");
  own.def("transfer(Tensor[] reads, Tensor(a!)[] writes) -> ()");
  own.def(kBeginSchema);
  own.def(kAwaitSchema);
  own.def("collective", collective);
  own.def("unpack_reduction", unpack_reduction);
}

}  // namespace ab::device
