// Checks calls against the facts about what each chip accepts.
#pragma once

#include <ATen/core/Tensor.h>
#include <ATen/core/dispatch/Dispatcher.h>

#include <string_view>

#include "npu/simulator/base/settings.h"
#include "npu/simulator/limits/facts.h"

namespace ab::device {

// The limits that the chips put on one overload. Every question is about the current chip.
class CardLimits {
 public:
  explicit CardLimits(const c10::OperatorHandle& handle);

  // Two quick tests. Unless one of them is true, `check` finds nothing.
  bool always_checked() const { return current().absent != nullptr || unknown_; }
  bool may_refuse(size_t argument, const at::Tensor& tensor) const {
    const Rule& rule = current().rules[argument];
    return tensor.dim() > rule.rank || rule.refuses(tensor.scalar_type());
  }
  void check(const c10::FunctionSchema& schema, c10::ArrayRef<c10::IValue> arguments) const;
  void check_capture(const c10::FunctionSchema& schema) const;
  bool falls_back() const { return falls_back_ && is_a_step_of_the_card(); }

  // Whether the facts restrict its calls in any way, and whether op-plugin has its own formula for its gradient.
  bool restricts() const { return restricts_; }
  bool has_own_derivative() const { return own_derivative_; }

  // Exists while the simulator runs several operators for one kernel of a card. Their own limits are not checked, and
  // with `own_derivative` neither are those of their backward pass.
  class CardKernel {
   public:
    explicit CardKernel(bool own_derivative = false);
    CardKernel(const CardKernel&) = delete;
    CardKernel& operator=(const CardKernel&) = delete;
    ~CardKernel();

   private:
    std::optional<uint64_t> first_node_;
  };

  // Whether a card would also run the operator that this thread is issuing.
  static bool is_a_step_of_the_card();

 private:
  struct Rule {
    uint64_t refused = 0;  // A bit for each dtype.
    int64_t rank = INT64_MAX;
    const Fact* dtypes_fact = nullptr;
    const Fact* rank_fact = nullptr;

    bool refuses(at::ScalarType dtype) const { return (refused >> static_cast<int>(dtype) & 1) != 0; }
  };
  struct OnChip {
    std::vector<Rule> rules;  // One for each argument.
    const Fact* absent = nullptr;
    const Fact* uncapturable = nullptr;
  };

  const OnChip& current() const { return chips_[chip_index.load(std::memory_order_relaxed)]; }
  void add(const Fact& fact, const c10::FunctionSchema& schema);

  OnChip chips_[std::size(kChips)];
  bool restricts_ = false;
  bool unknown_ = false;
  bool falls_back_ = false;
  bool own_derivative_ = false;
};

// Whether a card has a kernel for another overload of this operator, and the CPU has one too.
bool has_kernel_for_a_sibling(const c10::OperatorName& name);

// These report what torch_npu refuses outside an operator's own kernel.
void check_cast(const at::Tensor& self, at::ScalarType dtype);
void check_memory_format(std::string_view op, std::optional<c10::MemoryFormat> format);
void check_attention_mask(const at::Tensor& query, const at::Tensor& mask);

}  // namespace ab::device
