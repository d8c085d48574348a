// Operators for any schema in $ODD_SCHEMAS, a line each: echo_* returns its arguments, and the rest describe them.
#include <torch/library.h>

#include <cmath>
#include <cstdlib>
#include <sstream>

namespace {

void print(std::ostream& out, c10::ArrayRef<c10::IValue> values) {
  for (const c10::IValue& value : values) {
    if (&value != values.begin()) out << ' ';
    if (value.isList()) {
      print(out << '[', value.toListRef());
      out << ']';
    } else if (value.isString()) {
      out << value.toStringRef();
    } else if (value.isDouble() && value.toDouble() == 0 && std::signbit(value.toDouble())) {
      out << "-0.";
    } else if (value.isTensor()) {
      out << "Tensor";
    } else {
      out << value;
    }
  }
}

void kernel(const c10::OperatorHandle& op, torch::jit::Stack* stack) {
  if (op.schema().name().starts_with("odd::echo_")) return;
  std::ostringstream text;
  print(text, *stack);
  *stack = {text.str()};
}

}  // namespace

TORCH_LIBRARY(odd, library) {
  std::istringstream schemas(std::getenv("ODD_SCHEMAS"));
  for (std::string schema; std::getline(schemas, schema);) {
    library.def(schema.c_str(), torch::CppFunction::makeFromBoxedFunction<&kernel>());
  }
}
