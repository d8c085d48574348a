#include "core/programs/signature.h"

#include <algorithm>

namespace ab::programs {
namespace {

constexpr size_t kMostDimensions = 64;

c10::IValue read_constant(const std::string& kind, const Json& value) {
  if (kind == "as_int") return integer(value);
  if (kind == "as_float") return real(value);
  if (kind == "as_bool") return value.get<bool>();
  if (kind == "as_string") return text(value);
  if (kind != "as_none") fail(AB_ERROR_NOT_IMPLEMENTED, "an input or result has the unsupported kind ", kind);
  return {};
}

bool is_same_constant(const c10::IValue& given, const c10::IValue& exported) {
  if (exported.isDouble() && (given.isDouble() || given.isInt())) {
    const double a = given.toScalar().toDouble(), b = exported.toDouble();
    return a == b || (a != a && b != b);
  }
  return given.tagKind() == exported.tagKind() && given == exported;
}

std::optional<int64_t> read_bound(const Json& bound) {
  return bound.is_null() ? std::nullopt : std::optional(integer(bound));
}

std::string shape_text(const std::vector<Expression>& sizes) {
  std::string joined;
  for (const Expression& size : sizes) joined += (joined.empty() ? "" : ", ") + size.text();
  return "[" + joined + "]";
}

c10::IntArrayRef sizes_of(const c10::IValue& input, int64_t& room) {
  if (input.isTensor()) return input.toTensor().sizes();
  room = input.toInt();
  return {&room, 1};
}

}  // namespace

Signature::Signature(const Json& model, const std::vector<const Json*>& inputs, const std::vector<const Json*>& results,
                     Placement& placement) {
  const Json &module = model.at("graph_module"), &graph = module.at("graph");
  const Json& call = module.at("module_call_graph").at(0).at("signature");
  std::map<std::string, std::vector<c10::IValue>> named_tuples;
  if (module.contains("treespec_namedtuple_fields")) {
    for (const auto& [type, definition] : fields(module.at("treespec_namedtuple_fields"))) {
      for (const Json& field : items(definition.at("field_names"))) named_tuples[type].emplace_back(text(field));
    }
  }
  std::vector<std::string> names;
  if (call.contains("forward_arg_names") && !call.at("forward_arg_names").is_null()) {
    for (const Json& name : items(call.at("forward_arg_names"))) names.push_back(text(name));
  }
  parameters_ = Parameters(Tree::parse(text(call.at("in_spec")), named_tuples), names);
  results_ = Tree::parse(text(call.at("out_spec")), named_tuples);
  results_.rename("result");
  if (parameters_.leaf_count() != inputs.size() || results_.end_leaf != results.size()) {
    malformed("the structure of its inputs or results does not match its graph");
  }

  names = parameters_.leaf_names();
  for (size_t i = 0; i < inputs.size(); ++i) inputs_.push_back(read_leaf(names[i], *inputs[i], graph, placement));
  for (size_t i = parameters_.positional_count(); i < parameters_.all().size(); ++i) {
    const Tree& keyword = parameters_.all()[i];
    for (size_t leaf = keyword.first_leaf; leaf < keyword.end_leaf; ++leaf) inputs_[leaf].port.is_keyword_only = true;
  }

  // The other symbols stand for sizes that depend on data, which the graph itself checks.
  const size_t input_symbols = variable_count_;
  for (const auto& [size, bounds] : fields(model.at("range_constraints"))) {
    Range range{parse_expression(size, [&](auto path) { return symbol(path); }), read_bound(bounds.at("min_val")),
                read_bound(bounds.at("max_val"))};
    // Export assumes that sizes are at least 2, and then takes 0 and 1 as well.
    if (range.least <= 2) range.least.reset();
    const bool is_of_inputs = range.size.variable ? *range.size.variable < input_symbols : range.size.is_understood();
    if (is_of_inputs && (range.least || range.most)) ranges_.push_back(std::move(range));
  }
  if (model.contains("guards_code")) {
    for (const Json& guard : items(model.at("guards_code"))) {
      guards_.push_back(parse_expression(text(guard), [&](auto path) { return probe(path); }));
    }
  }

  names.clear();
  results_.leaf_names(names);
  for (size_t i = 0; i < results.size(); ++i) outputs_.push_back(read_leaf(names[i], *results[i], graph, placement));
}

Signature::Leaf Signature::read_leaf(std::string name, const Json& argument, const Json& graph, Placement& placement) {
  const auto& [kind, value] = choice(argument);
  Leaf leaf{{std::move(name), "constant"}, {}};
  if (kind == "as_tensor") {
    const Json& meta = graph.at("tensor_values").at(text(value.at("name")));
    leaf.port.type = "tensor";
    leaf.port.dtype = read_dtype(meta.at("dtype"));
    leaf.port.device = placement.place(meta.at("device"));
    if (meta.at("sizes").size() > kMostDimensions)
      malformed(leaf.port.name, " has over ", kMostDimensions, " dimensions");
    leaf.port.shape.emplace();
    for (const Json& size : items(meta.at("sizes"))) {
      const Expression& read = leaf.sizes.emplace_back(read_size(size));
      leaf.port.shape->push_back(read.constant.isInt() ? read.constant : c10::IValue(read.text()));
    }
  } else if (kind == "as_sym_int") {
    leaf.port.type = "int";
    leaf.port.value =
        leaf.sizes.emplace_back(read_size(graph.at("sym_int_values").at(text(value.at("as_name"))))).text();
  } else if (kind == "as_sym_float" || kind == "as_sym_bool") {
    leaf.port.type = kind == "as_sym_float" ? "float" : "bool";
  } else {
    leaf.port.value = read_constant(kind, value);
  }
  return leaf;
}

Expression Signature::read_size(const Json& size) {
  if (size.contains("as_expr")) {
    return parse_expression(text(size.at("as_expr").at("expr_str")), [&](auto path) { return symbol(path); });
  }
  Expression fixed;
  fixed.constant = integer(size.at("as_int"));
  return fixed;
}

Expression Signature::symbol(c10::ArrayRef<c10::IValue> path) {
  Expression found;
  found.name = path[0].isString() ? path[0].toStringRef() : "?";
  const auto [place, is_new] = symbols_.emplace(found.name, variable_count_);
  variable_count_ += is_new;
  found.variable = place->second;
  return found;
}

// Guards name inputs as `forward` received them, which may be through its *args or **kwargs.
const Tree* Signature::find_input(c10::ArrayRef<c10::IValue>& path) const {
  const std::string& first = path[0].toStringRef();
  path = path.slice(1);
  if (const Tree* named = parameters_.find(first); named || path.empty()) return named;
  const c10::IValue& second = path[0];
  path = path.slice(1);
  return parameters_.find(second.isString() ? second.toStringRef() : c10::str(first, "_", second));
}

Expression Signature::probe(c10::ArrayRef<c10::IValue> path) {
  Expression found;
  for (const c10::IValue& part : path.slice(path.size() > 1))
    found.name += (found.name.empty() ? "" : ".") + c10::str(part);
  if (path.size() < 2 || path[0] != "L" || !path[1].isString()) return found;
  path = path.slice(1);
  std::optional<size_t> leaf;
  if (path.size() > 1 && path[0] == "flat_args" && path[1].isInt()) {
    leaf = path[1].toInt();
    path = path.slice(2);
  } else {
    const Tree* tree = find_input(path);
    for (; tree && tree->kind != Tree::Kind::kLeaf && !path.empty(); path = path.slice(1)) tree = tree->child(path[0]);
    if (tree && tree->kind == Tree::Kind::kLeaf) leaf = tree->first_leaf;
  }
  if (!leaf || *leaf >= inputs_.size()) return found;

  const Leaf& input = inputs_[*leaf];
  Probe made{variable_count_, *leaf, Probe::Property::kValue, 0};
  if (input.port.type == "int" && (path.empty() || (path.size() == 1 && path[0] == "val"))) {
    found.name = input.port.name;
  } else if (input.port.type == "tensor" && path.size() == 1 && path[0] == "storage_offset") {
    made.property = Probe::Property::kOffset;
    found.name = input.port.name + ".storage_offset()";
  } else if (input.port.type == "tensor" && path.size() == 2 && (path[0] == "size" || path[0] == "stride") &&
             path[1].isInt() && static_cast<uint64_t>(path[1].toInt()) < input.sizes.size()) {
    made.property = path[0] == "size" ? Probe::Property::kSize : Probe::Property::kStride;
    made.dimension = path[1].toInt();
    found.name = c10::str(input.port.name, path[0] == "size" ? ".shape[" : ".stride()[", made.dimension, "]");
  } else {
    return found;
  }
  found.variable = variable_count_++;
  probes_.push_back(made);
  return found;
}

std::vector<std::string> Signature::input_names() const {
  std::vector<std::string> names;
  for (const Leaf& leaf : inputs_) {
    if (leaf.port.type != "constant") names.push_back(leaf.port.name);
  }
  return names;
}

Leaves Signature::from_tensors(at::TensorList tensors) const {
  Leaves leaves(inputs_.size());
  size_t next = 0;
  for (size_t i = 0; i < inputs_.size(); ++i) {
    if (inputs_[i].port.type == "constant" || next++ >= tensors.size()) continue;
    const at::Tensor& tensor = tensors[next - 1];
    leaves[i] =
        inputs_[i].port.type != "tensor" && tensor.dim() == 0 ? c10::IValue(tensor.item()) : c10::IValue(tensor);
  }
  if (next != tensors.size()) {
    fail(AB_ERROR_TYPE, tensors.size(), " inputs are given, but the program takes ", next, ": ",
         c10::Join(", ", input_names()));
  }
  return leaves;
}

void Signature::check_kind(const Leaf& leaf, std::optional<c10::IValue>& input) const {
  const Port& port = leaf.port;
  if (port.type == "constant") {
    if (!input || is_same_constant(*input, port.value)) return void(input = port.value);
    fail(AB_ERROR_VALUE, "input ", port.name, " is ", describe_value(*input), ", but was fixed as ",
         describe_value(port.value));
  }
  if (!input) fail(AB_ERROR_TYPE, "input ", port.name, " is missing");
  const bool is_of_type = port.type == "tensor" ? input->isTensor()
                          : port.type == "int"  ? input->isInt()
                          : port.type == "bool" ? input->isBool()
                                                : input->isDouble();
  if (!is_of_type)
    fail(AB_ERROR_TYPE, "input ", port.name, " is ", describe_value(*input), ", but must be of type ", port.type);
  if (!input->isTensor()) return;
  const at::Tensor& tensor = input->toTensor();
  if (tensor.scalar_type() != port.dtype) {
    fail(AB_ERROR_TYPE, "input ", port.name, " has dtype ", dtype_name(tensor.scalar_type()),
         ", but the program takes ", dtype_name(*port.dtype));
  }
  if (tensor.device() != port.device) {
    fail(AB_ERROR_VALUE, "input ", port.name, " is on device ", tensor.device(), ", but the program takes it on ",
         *port.device);
  }
  if (tensor.sizes().size() != leaf.sizes.size()) {
    fail(AB_ERROR_VALUE, "input ", port.name, " has shape ", tensor.sizes(), ", but the program takes ",
         shape_text(leaf.sizes));
  }
}

std::string Signature::explain(const Expression& expression) const {
  std::vector<size_t> symbols;
  expression.find_unbound(std::vector<c10::IValue>(variable_count_), symbols);
  std::vector<std::string> meanings;
  for (const Leaf& leaf : inputs_) {
    for (size_t i = 0; i < leaf.sizes.size(); ++i) {
      const Expression& size = leaf.sizes[i];
      if (!size.variable || !std::erase(symbols, *size.variable)) continue;
      meanings.push_back(size.name + " is " + leaf.port.name + (leaf.port.shape ? c10::str(".shape[", i, "]") : ""));
    }
  }
  return meanings.empty() ? "" : " (" + c10::Join(", ", meanings) + ")";
}

void Signature::check_size(size_t index, size_t dimension, int64_t size, std::vector<c10::IValue>& variables) const {
  const Leaf& leaf = inputs_[index];
  const Expression& wanted = leaf.sizes[dimension];
  std::vector<size_t> unbound;
  wanted.find_unbound(variables, unbound);
  if (unbound.size() == 1 && wanted.is_understood()) {
    // A size derived from another is a * symbol + b, and the symbol may be no input's size.
    c10::IValue& symbol = variables[unbound[0]];
    const auto at = [&](int64_t value) { return symbol = value, wanted.evaluate(variables).toScalar().toDouble(); };
    const double slope = at(3) - at(2), offset = at(2) - 2 * slope;
    const bool is_linear = slope >= 1 && std::abs(offset) < 0x1p53 && at(7) == 7 * slope + offset;
    symbol = is_linear ? c10::IValue(static_cast<int64_t>((size - offset) / slope)) : c10::IValue();
  }
  const c10::IValue expected = wanted.evaluate(variables);
  if (expected.isNone() || expected.toScalar().equal(size)) return;
  const std::string actual =
      leaf.port.shape ? c10::str(" has size ", size, " in dimension ", dimension) : c10::str(" is ", size);
  const std::string rule = !wanted.constant.isNone() ? wanted.text()
                           : unbound.empty()         ? c10::str(wanted.text(), " = ", expected, explain(wanted))
                                                     : "a size of the form " + wanted.text();
  fail(AB_ERROR_VALUE, "input ", leaf.port.name, actual, ", but the program takes ", rule,
       leaf.port.shape ? "; its shape must be " + shape_text(leaf.sizes) : "");
}

void Signature::check(Leaves& inputs) const {
  std::vector<c10::IValue> variables(variable_count_);
  int64_t room;
  for (size_t i = 0; i < inputs_.size(); ++i) {
    check_kind(inputs_[i], inputs[i]);
    for (size_t d = 0; d < inputs_[i].sizes.size(); ++d) {
      const std::optional<size_t> symbol = inputs_[i].sizes[d].variable;
      if (symbol && variables[*symbol].isNone()) variables[*symbol] = sizes_of(*inputs[i], room)[d];
    }
  }
  for (size_t i = 0; i < inputs_.size(); ++i) {
    for (size_t d = 0; d < inputs_[i].sizes.size(); ++d) check_size(i, d, sizes_of(*inputs[i], room)[d], variables);
  }
  for (const Range& range : ranges_) {
    const c10::IValue size = range.size.evaluate(variables);
    if (!size.isInt()) continue;
    const bool is_small = range.least && size.toInt() < *range.least;
    if (is_small || (range.most && size.toInt() > *range.most)) {
      fail(AB_ERROR_VALUE, "the size ", range.size.text(), explain(range.size), " is ", size, ", but must be at ",
           is_small ? "least " : "most ", is_small ? *range.least : *range.most);
    }
  }
  for (const Probe& probe : probes_) {
    const c10::IValue& input = *inputs[probe.leaf];
    variables[probe.variable] = probe.property == Probe::Property::kValue    ? input.toInt()
                                : probe.property == Probe::Property::kSize   ? input.toTensor().size(probe.dimension)
                                : probe.property == Probe::Property::kStride ? input.toTensor().stride(probe.dimension)
                                                                             : input.toTensor().storage_offset();
  }
  for (const Expression& guard : guards_) {
    const c10::IValue holds = guard.evaluate(variables);
    if (!holds.isNone() && !holds.toScalar().toBool()) {
      fail(AB_ERROR_VALUE, "the inputs' shapes break a condition that the program was exported under: ", guard.text());
    }
  }
}

Description Signature::describe() const {
  Description description;
  for (const Leaf& leaf : inputs_) description.inputs.push_back(leaf.port);
  for (const Leaf& leaf : outputs_) description.results.push_back(leaf.port);
  for (const Range& range : ranges_) {
    if (range.least) description.checks.push_back(c10::str(range.size.text(), " >= ", *range.least));
    if (range.most) description.checks.push_back(c10::str(range.size.text(), " <= ", *range.most));
  }
  for (const Expression& guard : guards_) {
    (guard.is_understood() ? description.checks : description.unchecked).push_back(guard.text());
  }
  return description;
}

}  // namespace ab::programs
