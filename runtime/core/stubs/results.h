// ATen's results as C's: `give(value, sinks...)`.
//
// A sink first stages its value, which may throw, and then commits it, which cannot. So an error writes nothing.
#pragma once

#include <ATen/core/ivalue.h>
#include <ATen/core/stack.h>

#include <cstdlib>
#include <memory>
#include <tuple>
#include <vector>

#include "core/handles/handles.h"
#include "core/stubs/enums.h"

namespace ab {
namespace out {

// Converts a value to its C type. For the four handle types, this issues the handle.
[[gnu::always_inline]] inline ab_tensor to_c(at::Tensor&& tensor) {
  return issue<ab_tensor>(tensor.defined() ? tensor.unsafeReleaseTensorImpl() : nullptr);
}
ab_generator to_c(at::Generator&& generator);
ab_storage to_c(at::Storage&& storage);
ab_stream to_c(c10::Stream stream);
ab_scalar to_c(const at::Scalar& scalar);

// Nearly every call returns a tensor, so this is written to compile to only a few tests and stores.
class Tensor {
 public:
  explicit Tensor(ab_tensor* result, int slot = 0) : result_(result ? result + slot : nullptr) {}
  void stage(at::Tensor&& value) { movable_ = &value; }
  void stage(const at::Tensor& value) { borrowed_ = &value; }
  void stage(c10::IValue&& boxed) { movable_ = boxed.isNone() ? nullptr : &boxed.toTensor(); }
  [[gnu::always_inline]] void commit() {
    if (!result_) return;
    *result_ = movable_ ? to_c(std::move(*movable_)) : borrowed_ ? to_c(at::Tensor(*borrowed_)) : nullptr;
  }

 private:
  ab_tensor* result_;
  // The staged value outlives `give`.
  at::Tensor* movable_ = nullptr;
  const at::Tensor* borrowed_ = nullptr;
};

// A generator, storage or stream.
template <class Value, class Handle>
class HandleSink {
 public:
  explicit HandleSink(Handle* result, int slot = 0) : result_(result ? result + slot : nullptr) {}
  void stage(Value&& value) { value_.emplace(std::move(value)); }
  void stage(const Value& value) {
    if (result_) value_.emplace(value);
  }
  void stage(c10::IValue&& boxed) { stage(std::move(boxed).to<Value>()); }
  void commit() {
    if (result_) *result_ = to_c(std::move(*value_));
  }

 private:
  Handle* result_;
  std::optional<Value> value_;
};

// A number, enum, device or scalar.
template <class Value, class C>
class ValueSink {
 public:
  explicit ValueSink(C* result) : result_(result) {}
  void stage(const Value& value) {
    if constexpr (std::is_arithmetic_v<Value>) {
      value_ = value;
    } else if constexpr (std::is_same_v<Value, at::Scalar>) {
      value_ = to_c(value);
    } else {
      value_ = encode(value);
    }
  }
  void stage(const c10::SymInt& value) { stage(static_cast<Value>(value.expect_int())); }
  void stage(const c10::SymBool& value) { stage(static_cast<Value>(value.guard_bool(__FILE__, __LINE__))); }
  void stage(c10::IValue&& boxed) { stage(std::move(boxed).to<Value>()); }
  void commit() {
    if (result_) *result_ = value_;
  }

 private:
  C* result_;
  C value_{};
};

struct Free {
  void operator()(void* memory) const { std::free(memory); }
};

// Room for a returned list or string, which ab_list_free frees. Never null, even for no elements.
void* allocate(size_t count, size_t size);

template <class Value, class C>
class ListSink {
 public:
  ListSink(C** result, int* length) : result_(result), length_(length) {}
  void stage(std::vector<Value> values) {
    if (result_ && !length_) fail(AB_ERROR_VALUE, "a list result needs its length: that pointer is NULL");
    values_ = std::move(values);
    if (result_) items_.reset(static_cast<C*>(allocate(values_.size(), sizeof(C))));
  }
  void stage(c10::IValue&& boxed) {
    std::vector<Value> values;
    for (const c10::IValue& item : boxed.toListRef()) values.push_back(item.isNone() ? Value() : item.to<Value>());
    stage(std::move(values));
  }
  void commit() {
    if (length_) *length_ = static_cast<int>(values_.size());
    if (!result_) return;
    for (size_t i = 0; i < values_.size(); ++i) {
      if constexpr (std::is_arithmetic_v<Value>) {
        items_[i] = values_[i];
      } else {
        items_[i] = to_c(std::move(values_[i]));
      }
    }
    *result_ = items_.release();
  }

 private:
  C** result_;
  int* length_;
  std::vector<Value> values_;
  std::unique_ptr<C[], Free> items_;
};

class String {
 public:
  explicit String(char** result) : result_(result) {}
  void stage(const std::string& text);
  void stage(c10::IValue&& boxed) { stage(boxed.toStringRef()); }
  void commit() {
    if (result_) *result_ = text_.release();
  }

 private:
  char** result_;
  std::unique_ptr<char[], Free> text_;
};

using Generator = HandleSink<at::Generator, ab_generator>;
using Storage = HandleSink<at::Storage, ab_storage>;
using Stream = HandleSink<c10::Stream, ab_stream>;
using Int = ValueSink<int64_t, int64_t>;
using Float = ValueSink<double, double>;
using Bool = ValueSink<bool, int>;
using Dtype = ValueSink<c10::ScalarType, ab_dtype>;
using Layout = ValueSink<c10::Layout, ab_layout>;
using MemoryFormat = ValueSink<c10::MemoryFormat, ab_memory_format>;
using Qscheme = ValueSink<c10::QScheme, ab_qscheme>;
using Device = ValueSink<c10::Device, ab_device>;
using Scalar = ValueSink<at::Scalar, ab_scalar>;
using Tensors = ListSink<at::Tensor, ab_tensor>;
using Ints = ListSink<int64_t, int64_t>;
using Floats = ListSink<double, double>;
using Bools = ListSink<bool, int>;

// A plain number, for the hand-written functions.
template <class C, class Number>
void put(C* result, Number value) {
  if (result) *result = static_cast<C>(value);
}

}  // namespace out

// `values` is one result, a tuple of them, or what a call by name left.
template <class Values, class... Sinks>
[[gnu::always_inline]] inline void give(Values&& values, Sinks&&... sinks) {
  if constexpr (requires { values.stack; }) {
    size_t next = 0;
    (sinks.stage(std::move(values.stack.at(next++))), ...);
  } else if constexpr (sizeof...(Sinks) == 1) {
    (sinks.stage(std::forward<Values>(values)), ...);
  } else {
    std::apply([&](auto&&... value) { (sinks.stage(std::forward<decltype(value)>(value)), ...); }, std::move(values));
  }
  (sinks.commit(), ...);
}

}  // namespace ab
