#include "npu/simulator/limits/limits.h"

#include <ATen/SequenceNumber.h>
#include <torch/csrc/autograd/function.h>
#include <torch/csrc/jit/frontend/function_schema_parser.h>

#include "generated/runtime/namespaces.h"
#include "npu/simulator/base/findings.h"

namespace ab::device {
namespace {

using Key = c10::DispatchKey;

// The dtypes that the facts speak of. Any other is never refused.
constexpr at::ScalarType kListedDtypes[] = {
    at::kBool,          at::kByte,          at::kChar,        at::kShort,         at::kInt,
    at::kLong,          at::kUInt16,        at::kUInt32,      at::kUInt64,        at::kHalf,
    at::kBFloat16,      at::kFloat,         at::kDouble,      at::kComplexHalf,   at::kComplexFloat,
    at::kComplexDouble, at::kFloat8_e4m3fn, at::kFloat8_e5m2, at::kFloat8_e8m0fnu};

thread_local int card_kernels = 0;

// This thread's latest autograd nodes that only the simulator has. Each slot holds a sequence number plus one.
constexpr size_t kNodeSlots = 1 << 15;
thread_local std::unique_ptr<uint64_t[]> simulators_nodes;

std::string_view name_of(const OperatorFact& row) { return row.name; }

std::span<const OperatorFact> facts_of(std::string_view name) {
  const auto found = std::ranges::equal_range(operator_facts(), name, {}, name_of);
  return {found.begin(), found.end()};
}

// A card runs a structured operator that op-plugin leaves out through its overload with out arguments.
std::span<const OperatorFact> facts_of_out_overload(const c10::FunctionSchema& schema) {
  std::string base = schema.name();
  if (base.ends_with('_')) base.pop_back();
  for (const std::string& overload : {schema.overload_name() + "_out", {"out"}, {"grad_input"}, {"X"}}) {
    if (const auto facts = facts_of(base + "." + overload); !facts.empty()) return facts;
  }
  return {};
}

std::string dtype_name(at::ScalarType dtype) { return std::string(c10::getDtypeNames(dtype).first); }

uint64_t dtypes_missing_from(const char* list) {
  const std::string words = c10::str(" ", list, " ");
  uint64_t missing = 0;
  for (const at::ScalarType dtype : kListedDtypes) {
    if (words.find(" " + dtype_name(dtype) + " ") == words.npos) missing |= uint64_t{1} << static_cast<int>(dtype);
  }
  return missing;
}

// "aten::_fft_r2c" and "FftR2CBackward0" both give "fftr2c".
std::string letters_of(std::string_view name) {
  if (name.starts_with("aten::")) name.remove_prefix(6);
  std::string letters;
  for (const char letter : name.substr(0, std::min(name.find('.'), name.find("Backward")))) {
    if (letter != '_') letters += static_cast<char>(std::tolower(letter));
  }
  return letters;
}

bool is_only_the_simulators(const torch::autograd::Node& node) {
  static const auto& replaced = *[] {
    auto* names = new std::set<std::string>;
    for (const auto& [name, fact] : operator_facts()) {
      if (fact->kind == Fact::kDerivative) names->insert(letters_of(name));
    }
    return names;
  }();
  return replaced.contains(letters_of(node.name())) ||
         (simulators_nodes && node.thread_id() == at::RecordFunction::currentThreadId() &&
          simulators_nodes[node.sequence_nr() % kNodeSlots] == node.sequence_nr() + 1);
}

template <typename... Parts>
void report(const c10::FunctionSchema& schema, const Fact& fact, const Parts&... detail) {
  report_limit(schema.name(), c10::str(detail..., " (", fact.source, ")"));
}

}  // namespace

CardLimits::CardLimits(const c10::OperatorHandle& handle) {
  const c10::FunctionSchema& schema = handle.schema();
  for (OnChip& chip : chips_) chip.rules.resize(schema.arguments().size());
  const std::string name = c10::toString(handle.operator_name());
  const bool is_aten = name.starts_with("aten::");
  auto facts = facts_of(name);
  if (is_aten && facts.empty() && handle.hasKernelForDispatchKey(Key::CompositeExplicitAutogradNonFunctional)) {
    facts = facts_of_out_overload(schema);
  }
  for (const OperatorFact& row : facts) add(*row.fact, schema);
  if (restricts_ || is_npu_operator(name)) {
    for (const OperatorFact& row : facts_of("*")) add(*row.fact, schema);
  }
  if (is_aten && facts.empty()) {
    // A card prefers a composite kernel to the CPU's, and then takes steps that the simulator does not see.
    falls_back_ = handle.hasKernelForDispatchKey(Key::CPU) &&
                  !handle.hasKernelForDispatchKey(Key::CompositeExplicitAutograd) &&
                  !handle.hasKernelForDispatchKey(Key::CompositeImplicitAutograd);
    unknown_ = !falls_back_;
  }
}

void CardLimits::add(const Fact& fact, const c10::FunctionSchema& schema) {
  if (fact.kind == Fact::kKernel) {
    unknown_ = fact.value == std::string_view("unread");
    return;
  }
  restricts_ = true;
  own_derivative_ |= fact.kind == Fact::kDerivative;
  for (size_t index = 0; index < std::size(chips_); ++index) {
    if ((fact.chips >> index & 1) == 0) continue;
    OnChip& chip = chips_[index];
    if (fact.kind == Fact::kAbsent) chip.absent = &fact;
    if (fact.kind == Fact::kUncapturable) chip.uncapturable = &fact;
    for (size_t i = 0; i < chip.rules.size(); ++i) {
      const c10::Argument& argument = schema.arguments()[i];
      if (*fact.argument != '\0' && argument.name() != fact.argument) continue;
      Rule& rule = chip.rules[i];
      if (fact.kind == Fact::kDtypes) {
        rule.refused |= dtypes_missing_from(fact.value);
        if (rule.dtypes_fact == nullptr) rule.dtypes_fact = &fact;
      } else if (fact.kind == Fact::kRank) {
        rule.rank = std::atoi(fact.value);
        rule.rank_fact = &fact;
      }
    }
  }
}

void CardLimits::check(const c10::FunctionSchema& schema, c10::ArrayRef<c10::IValue> arguments) const {
  const OnChip& chip = current();
  const auto refuse = [&](const Fact& fact, const auto&... detail) {
    if (is_a_step_of_the_card()) report(schema, fact, detail...);
  };
  if (chip.absent != nullptr) return refuse(*chip.absent, "a ", current_chip().family, " has no kernel for it");
  if (unknown_ && is_a_step_of_the_card()) note_unknown_limits(c10::toString(schema.operator_name()));
  for (size_t i = 0; i < arguments.size(); ++i) {
    const Rule& rule = chip.rules[i];
    const c10::Argument& declared = schema.arguments()[i];
    const auto refuse_dtype = [&](at::ScalarType dtype) {
      refuse(*rule.dtypes_fact, "argument '", declared.name(), "' is ", dtype_name(dtype), ", for which a ",
             current_chip().family, " has no kernel");
    };
    if (arguments[i].isInt() && declared.name() == "dtype" && rule.refuses(arguments[i].toScalarType())) {
      return refuse_dtype(arguments[i].toScalarType());
    }
    for (const c10::IValue& value : arguments[i].isList() ? arguments[i].toListRef() : c10::ArrayRef(arguments[i])) {
      if (!value.isTensor() || !value.toTensor().defined() || !may_refuse(i, value.toTensor())) continue;
      const at::Tensor& tensor = value.toTensor();
      // A scalar beside the operands is converted on the way, and nothing is launched for an empty input.
      const bool scalar = tensor.dim() == 0 && (i != 0 || tensor.unsafeGetTensorImpl()->is_wrapped_number());
      if (!declared.is_out() && (scalar || tensor.sym_numel().maybe_as_int() == 0)) continue;
      if (tensor.dim() <= rule.rank) return refuse_dtype(tensor.scalar_type());
      return refuse(*rule.rank_fact, "argument '", declared.name(), "' has ", tensor.dim(),
                    " dimensions, but a card takes at most ", rule.rank);
    }
  }
}

void CardLimits::check_capture(const c10::FunctionSchema& schema) const {
  if (const Fact* fact = current().uncapturable) report(schema, *fact, "a card cannot capture it in a graph");
}

CardLimits::CardKernel::CardKernel(bool own_derivative) {
  ++card_kernels;
  if (own_derivative) first_node_ = at::sequence_number::peek();
}

CardLimits::CardKernel::~CardKernel() {
  --card_kernels;
  if (!first_node_) return;
  for (uint64_t node = *first_node_; node < at::sequence_number::peek(); ++node) {
    if (!simulators_nodes) simulators_nodes = std::make_unique<uint64_t[]>(kNodeSlots);
    simulators_nodes[node % kNodeSlots] = node + 1;
  }
}

bool CardLimits::is_a_step_of_the_card() {
  if (card_kernels != 0) return false;
  const auto node = torch::autograd::get_current_node();
  return !node || !is_only_the_simulators(*node);
}

bool has_kernel_for_a_sibling(const c10::OperatorName& name) {
  std::string base = name.name;
  if (base.ends_with('_')) base.pop_back();
  const auto all = operator_facts();
  // The overloads of one operator are next to each other, since a dot sorts before any letter.
  for (auto row = std::ranges::lower_bound(all, base, {}, name_of); row != all.end(); ++row) {
    const c10::OperatorName overload = torch::jit::parseName(row->name);
    if (overload.name != base) break;
    const auto sibling = c10::Dispatcher::singleton().findSchema(overload);
    if (sibling && sibling->hasKernelForDispatchKey(Key::CPU)) return true;
  }
  return false;
}

void check_cast(const at::Tensor& self, at::ScalarType dtype) {
  static const auto handle = c10::Dispatcher::singleton().findSchemaOrThrow("aten::_to_copy", "");
  static const auto& limits = *new CardLimits(handle);
  if (self.sym_numel().maybe_as_int() != 0) limits.check(handle.schema(), {c10::IValue(self), c10::IValue(dtype)});
}

void check_memory_format(std::string_view op, std::optional<c10::MemoryFormat> format) {
  if (format != at::MemoryFormat::ChannelsLast && format != at::MemoryFormat::ChannelsLast3d) return;
  if (!CardLimits::is_a_step_of_the_card()) return;
  report_limit(op, "argument 'memory_format' is channels_last, which a card refuses (torch_npu's csrc/aten/common)");
}

void check_attention_mask(const at::Tensor& query, const at::Tensor& mask) {
  if (mask.scalar_type() == at::kBool || mask.dtype() == query.dtype()) return;
  report_limit("aten::scaled_dot_product_attention",
               c10::str("argument 'attn_mask' is ", dtype_name(mask.scalar_type()),
                        ", but a card takes only bool or the query's ", dtype_name(query.scalar_type()),
                        " (op-plugin's ScaledDotProductAttentionKernelNpuOpApi.cpp)"));
}

}  // namespace ab::device
