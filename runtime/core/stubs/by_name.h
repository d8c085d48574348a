// Calls through the dispatcher's boxed interface, for operators that have preconditions, and for those that the
// installed torch's headers do not declare in exactly our form: other namespaces, and ones that drifted or are gone.
#pragma once

#include <ATen/core/stack.h>

#include <atomic>

namespace ab {

class Route;

// The results of a call. Hundreds of stubs destroy one, and compile much faster if that is out of line.
struct Boxed {
  ~Boxed();
  torch::jit::Stack stack;
};

// `cached` keeps the route from one call to the next. Where there can be none, a call fails with both schemas and the
// next tries again, so an operator's library may be loaded late.
struct NamedOperator {
  const char* declared;
  std::atomic<const Route*> cached = nullptr;
};

// An argument and the function that boxes it, which is compiled once for each type.
struct Unboxed {
  const void* value;
  c10::IValue (*box)(const void*);
};

template <class Argument>
c10::IValue box(const void* value) {
  return *static_cast<const Argument*>(value);
}

Boxed call_by_name(NamedOperator& op, std::initializer_list<Unboxed> arguments);

// Gives `Operator`, which has a `schema`, the `call` that at::_ops has.
template <class Operator>
struct ByName {
  template <class... Arguments>
  [[gnu::always_inline]] static Boxed call(const Arguments&... arguments) {
    static NamedOperator op{Operator::schema};
    return call_by_name(op, {{&arguments, box<Arguments>}...});
  }
};

// For a factory whose preconditions concern only oneDNN's layout. Its other calls go to `Direct`.
template <class Operator, class Direct>
struct ByNameIfMkldnn {
  template <class... Arguments>
  static at::Tensor call(Arguments&&... arguments) {
    if ((is_mkldnn(arguments) || ...)) [[unlikely]]
      return ByName<Operator>::call(std::forward<Arguments>(arguments)...).stack[0].toTensor();
    return Direct::call(std::forward<Arguments>(arguments)...);
  }

 private:
  static bool is_mkldnn(const std::optional<at::Layout>& layout) { return layout == at::kMkldnn; }
  static bool is_mkldnn(const auto&) { return false; }
};

}  // namespace ab
