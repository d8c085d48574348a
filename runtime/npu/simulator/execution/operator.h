// What the device needs to know about an operator, worked out once from its schema.
#pragma once

#include <ATen/core/dispatch/Dispatcher.h>

#include <optional>
#include <string>
#include <vector>

#include "core/stubs/preconditions_boxed.h"
#include "npu/simulator/limits/limits.h"

namespace ab::device {

struct Operator {
  enum class Role : uint8_t {
    kOther,
    kRead,
    kWrite,
    kWriteIfTraining,
    kReadAnywhere,  // It may be on the CPU, as indices may. A capture keeps the values that it then had.
    kDevice,
  };
  // When the host has to wait for the result: for a value, or to learn a size.
  enum class Waits : uint8_t { kNever, kAlways, kForMask, kToAssign, kWithoutOutputSize };
  // How a result can be far larger than the arguments.
  enum class Growth : uint8_t { kUnknown, kBroadcast, kProduct, kOutputSize, kConvolution, kSelection };
  // How indices select from the first argument: as in self[a, :, b], as slices of one axis, or as in gather.
  enum class Indexing : uint8_t { kNone, kSubscripts, kSlices, kElements };
  // A matrix product does 2 * left.numel() * right.size(axis) operations.
  struct Product {
    int left;
    int right;
    int axis;
  };

  explicit Operator(const c10::OperatorHandle& handle);

  c10::OperatorHandle handle;
  c10::FunctionSchema schema;
  std::string name;
  CardLimits limits;
  Precondition precondition = find_precondition(schema);
  std::vector<Role> roles;  // One for each argument.
  int generator = -1;       // The positions of these arguments, where it has them.
  int training = -1;
  int output_size = -1;
  Waits waits = Waits::kNever;
  Growth growth = Growth::kUnknown;
  Indexing indexing = Indexing::kNone;
  // The arguments whose used parts its body reports with `touch`. If it never does, the whole argument counts.
  std::vector<size_t> indexed;
  bool gives_bool = false;
  bool widens = false;  // A card takes dtypes for it that its CPU kernel lacks.
  std::optional<Product> product;
  bool copies = false;      // It is copy_, the one operator that spans devices.
  bool collective = false;  // What it writes arrives later, from other ranks.
  bool takes_swapped = false;

  bool writes(size_t index, const c10::IValue* arguments) const {
    return roles[index] == Role::kWrite || (roles[index] == Role::kWriteIfTraining && arguments[training].toBool());
  }
  bool has_indices() const { return indexing != Indexing::kNone || !indexed.empty(); }
  bool makes_host_wait(const c10::IValue* arguments) const;
  // Returns why these arguments make a card's host wait although the simulator need not, or null if they do not.
  const char* makes_card_wait(const c10::IValue* arguments) const;
  // Returns a lower bound on the result's size, based on `growth`, or 0 if the arguments are tiny or invalid. The Meta
  // kernels would be more exact, but Python torch replaces them with Python functions.
  double result_bytes(c10::ArrayRef<c10::IValue> arguments) const;
  // The overload that computes the same into a given tensor, where the two are known to share one kernel.
  std::optional<c10::OperatorHandle> out_variant() const;
};

bool needs_widening(std::string_view op);

// The description is never freed, since access histories keep pointers to its name. Amend it only before a launch.
Operator& describe(const c10::OperatorHandle& handle);

// Calls visit(const at::Tensor&) on each defined tensor in a value.
template <typename Visit>
void for_each_tensor(const c10::IValue& value, Visit&& visit) {
  if (value.isTensor() && value.toTensor().defined()) visit(value.toTensor());
  if (!value.isList()) return;
  for (const c10::IValue& element : value.toListRef()) for_each_tensor(element, visit);
}

// Calls change(at::Tensor&) on each defined tensor in a value, and keeps what it leaves there.
template <typename Change>
void change_tensors(c10::IValue& value, Change&& change) {
  if (value.isTensor()) {
    if (at::Tensor& tensor = value.toTensor(); tensor.defined()) change(tensor);
  } else if (value.isList()) {
    // Copies of a value share its list, and the others must not change.
    if (value.use_count() > 1) value = value.toList().copy();
    const c10::List<c10::IValue> list = value.toList();
    for (size_t i = 0; i < list.size(); ++i) {
      if (!value.toListRef()[i].isTensor()) continue;
      c10::IValue element = list.extract(i);
      if (at::Tensor& tensor = element.toTensor(); tensor.defined()) change(tensor);
      list.set(i, std::move(element));
    }
  }
}

}  // namespace ab::device
