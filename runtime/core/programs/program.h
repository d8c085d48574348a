// What an ab_program is, whichever kind of file it came from.
#pragma once

#include <ATen/core/ivalue.h>

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "core/stubs/objects.h"
#include "core/tensors/values.h"

namespace ab::programs {

struct Weight {
  enum class Role { kParameter, kBuffer, kConstant };

  std::string name;
  Role role;
  at::Tensor tensor;
};

// One input or result, as far as the file describes it.
struct Port {
  std::string name;
  // "tensor", "int", "float", "bool", "constant", or a type as TorchScript writes it.
  std::string type;
  std::optional<c10::ScalarType> dtype = std::nullopt;
  std::optional<c10::Device> device = std::nullopt;
  // Each size is an int, or an expression as a string.
  std::optional<std::vector<c10::IValue>> shape = std::nullopt;
  // Of a constant, or the expression that a number equals.
  c10::IValue value = {};
  bool is_keyword_only = false;
};

struct Description {
  std::vector<Port> inputs, results;
  // The conditions on dynamic sizes that each call checks.
  std::vector<std::string> checks;
};

using ExtraFiles = std::map<std::string, std::string>;

// It does not change once made, except for the values in its weights and a training mode, so threads can share it.
// If its calls change those values, they take turns.
class Program {
 public:
  Program() = default;
  // A copy has turns of its own.
  Program(const Program& other) : updates_weights_(other.updates_weights_) {}
  virtual ~Program() = default;

  virtual ab_program_kind kind() const = 0;
  // `args` is a list or tuple and `kwargs` a dict; either may be None.
  virtual c10::IValue call(const c10::IValue& args, const c10::IValue& kwargs) const = 0;
  // One tensor for each of input_names(). The result may be nested in any way.
  virtual c10::IValue run(at::TensorList inputs) const = 0;
  virtual std::vector<std::string> input_names() const = 0;
  virtual Description describe() const = 0;
  virtual std::vector<std::string> operators() const = 0;
  // A tied weight is there under each of its names.
  virtual std::vector<Weight> weights() const = 0;
  // By any of its names. Undefined if there is none.
  virtual at::Tensor weight(const std::string& name) const;
  virtual void save(const std::string& path) const = 0;
  virtual ExtraFiles extra_files() const = 0;
  // Only TorchScript has methods and modes.
  virtual std::vector<std::string> method_names() const { return {}; }
  virtual std::shared_ptr<const Program> method(const std::string& name) const;
  virtual void set_training(bool training) const;

  // To be held during a call, a save or a snapshot. It locks nothing unless the program updates its weights.
  [[nodiscard]] std::unique_lock<std::recursive_mutex> take_turn() const {
    return updates_weights_ ? std::unique_lock(turn_) : std::unique_lock<std::recursive_mutex>();
  }

 protected:
  bool updates_weights_ = false;

 private:
  // Recursive, since an operator of the user's may call or save the program that is running it.
  mutable std::recursive_mutex turn_;
};

using ProgramPointer = std::shared_ptr<const Program>;

// None for a null handle.
inline c10::IValue optional_value(ab_value handle, const char* name) {
  return handle ? in::value(handle, name) : c10::IValue();
}

// "float32".
std::string dtype_name(c10::ScalarType dtype);

}  // namespace ab::programs

namespace ab {

AB_HANDLE(program, programs::ProgramPointer);

}  // namespace ab
