// A program from torch.export, or from a recording, which is written in the same form.
#pragma once

#include <c10/util/FunctionRef.h>

#include <functional>
#include <map>
#include <unordered_map>

#include "core/programs/aliasing.h"
#include "core/programs/signature.h"

namespace ab::programs {

// The name that torch.export.save gives its one program.
inline constexpr const char* kUsualName = "model";

inline std::string model_record(const std::string& name) { return "models/" + name + ".json"; }
inline std::string samples_record(const std::string& name) { return "data/sample_inputs/" + name + ".pt"; }

// The records of the archive other than weights, by name. They are saved again as they are.
using Records = std::map<std::string, std::string>;

struct StoredWeight : Weight {
  // In the state dict, rather than among the constants.
  bool is_persistent;
  // As the graph names it, wherever the tensor is now.
  Json saved_device;
};

// Gives a weight's tensor, on the device.
using WeightSource = std::function<at::Tensor(const StoredWeight&, c10::Device)>;
// A constant that is an object of a C++ class, and the record that it is saved in.
struct StoredObject {
  std::string record;
  c10::IValue object;
};

// Gives an object by its name.
using ObjectSource = std::function<StoredObject(const std::string&)>;

class Exported : public Program {
 public:
  static ProgramPointer read(Records records, const WeightSource& source, std::optional<c10::Device> device,
                             const std::string& name = kUsualName, const ObjectSource& objects = nullptr);

  ab_program_kind kind() const override { return AB_PROGRAM_EXPORTED; }
  c10::IValue call(const c10::IValue& args, const c10::IValue& kwargs) const override;
  c10::IValue run(at::TensorList inputs) const override;
  std::vector<std::string> input_names() const override { return signature_->input_names(); }
  Description describe() const override { return signature_->describe(); }
  std::vector<std::string> operators() const override { return operators_; }
  std::vector<Weight> weights() const override { return {weights_.begin(), weights_.end()}; }
  at::Tensor weight(const std::string& name) const override;
  void save(const std::string& path) const override;
  ExtraFiles extra_files() const override;

 protected:
  // A token only orders operators with side effects, which run in order here anyway.
  enum class Party { kCaller, kWeights, kObjects, kToken };

  // Where one of the graph's inputs comes from, by its place among the caller's inputs, in weights_ or in objects_.
  struct Source {
    Party party;
    size_t index = 0;
  };

  // A result goes to the caller, or is the new value of one of the graph's inputs, or is a token.
  struct Sink {
    bool is_returned = false;
    std::optional<size_t> replaced = std::nullopt;
  };

  void read_model(const Json& model, const WeightSource& source, const ObjectSource& objects,
                  std::optional<c10::Device> device);
  void find_updated_weights();
  void find_merged_inputs(const std::vector<const Json*>& inputs, const Json& graph);
  // `stack` holds the graph's inputs.
  void check_sharing(const Stack& stack) const;
  std::string name_of(const Source& source) const;
  // Checks the inputs, has `run_graph` replace the graph's inputs with its results, and makes the updates.
  virtual c10::IValue evaluate(Leaves inputs, c10::function_ref<void(Stack&)> run_graph) const;
  virtual void run_graph(Stack& stack) const { graph_.run(stack); }
  // The graph again, with what the passes of a frozen program need.
  Graph read_for_freezing() const;

  std::string name_;
  std::optional<c10::Device> device_;
  Records records_;
  Graph graph_;
  std::optional<Signature> signature_;
  std::vector<std::string> operators_;
  std::vector<StoredWeight> weights_;
  std::vector<StoredObject> objects_;
  std::unordered_map<std::string, size_t> weights_by_name_;
  // The places in weights_ of those that a call changes.
  std::vector<size_t> updated_weights_;
  // Pairs of the graph's inputs that had one tensor as their sample. The graph reads the second in place of the first.
  std::vector<std::pair<size_t, size_t>> merged_inputs_;
  std::vector<Source> sources_;
  std::vector<Sink> sinks_;
};

void save_archive(const std::string& path, const std::string& name, const Records& records,
                  const std::vector<StoredWeight>& weights, const std::vector<StoredObject>& objects);

}  // namespace ab::programs
