// A recording as it grows, in torch.export's JSON.
#pragma once

#include <set>
#include <unordered_map>

#include "core/programs/exported.h"

namespace ab::programs {

// A higher-order operator that runs a graph in some mode, with its arguments before the graph.
struct Mode {
  std::string wrapper;
  std::vector<Json> arguments;

  bool operator==(const Mode&) const = default;
};

Mode grad_mode(bool is_enabled);
Mode autocast_mode(c10::DeviceType device, c10::ScalarType dtype);

class Transcript {
 public:
  // A node, with the names of the tensors that it uses and defines.
  struct Step {
    Json node;
    std::vector<std::string> uses, results;
    std::vector<Mode> modes;
    bool is_pure;
  };

  Transcript(const c10::IValue& args, const c10::IValue& kwargs);

  // In two parts, since the operator consumes its arguments and may change their shapes.
  Step begin_step(const c10::OperatorHandle& op, c10::ArrayRef<c10::IValue> arguments, std::vector<Mode> modes);
  void end_step(Step step, const c10::OperatorHandle& op, c10::ArrayRef<c10::IValue> results);
  // A tensor just made from the caller's data. Each call of the program starts from a copy of it.
  void add_fresh(const at::Tensor& tensor);
  void name(const std::string& name, const at::Tensor& tensor);
  ProgramPointer finish(const c10::IValue& results);

 private:
  // A weak reference lets the memory go, but keeps the address from being used again.
  template <class Object, class... Null>
  using Weak = c10::weak_intrusive_ptr<Object, Null...>;

  struct Known {
    Weak<c10::TensorImpl, c10::UndefinedTensorImpl> tensor;
    std::string name;
  };

  struct Input {
    c10::IValue value;
    std::string name;
    // A tensor gets its name in the graph at its first use, and until then can be named.
    bool is_placed;
    Json meta;
  };

  struct Captured {
    Weight weight;
    std::string placeholder;
    bool is_named;
  };

  std::string unique(std::string_view stem);
  void bind(const at::Tensor& tensor, const std::string& name);
  Captured& capture(const at::Tensor& tensor, Weight::Role role);
  void place(Input& input);
  std::string use(const at::Tensor& tensor);
  std::string define(const at::Tensor& tensor, std::string_view stem);
  Json argument(const c10::IValue& value, c10::TypePtr type, Step& step);
  Json graph(const std::vector<Step>& steps, Json inputs, Json outputs);
  Step wrap(const std::vector<Step>& body, const Mode& mode, const std::set<std::string>& later);
  std::vector<Step> take_steps(std::set<std::string>& needed);

  Tree call_;
  std::vector<Input> inputs_;
  std::string samples_;
  std::vector<Captured> captured_;
  std::vector<Step> steps_;
  std::unordered_map<const c10::TensorImpl*, Known> known_;
  std::unordered_map<const c10::StorageImpl*, Weak<c10::StorageImpl>> computed_;
  std::set<const c10::StorageImpl*> given_;
  std::map<std::string, Json> metas_;
  std::set<std::string> taken_;
};

}  // namespace ab::programs
