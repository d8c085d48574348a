// Finds attention, as one operator or written out with a softmax between two products, and gives it to one kernel.
// Keys and values that were repeated for groups of heads are read where they lie.
#include "core/programs/passes/passes.h"
#include "core/programs/passes/patterns.h"

namespace ab::programs::passes {
namespace {

constexpr double kMinusInfinity = -std::numeric_limits<double>::infinity();

struct Found {
  Operand query, key, value, mask;
  kernels::AttentionOptions options;
  bool allows_groups = false;
};

bool is_filled_with(const Operand& operand, double number) {
  const at::Tensor tensor = constant_tensor(operand);
  return tensor.defined() && !tensor.is_meta() && tensor.eq(number).all().item<bool>();
}

class Matcher {
 public:
  Matcher(Editor& graph, Step& root) : graph_(graph), root_(root) {}

  std::optional<Found> find() {
    std::optional<Found> found = root_.is("scaled_dot_product_attention") ? as_one_operator() : written_out();
    if (!found || !suits_kernel(*found)) return std::nullopt;
    const std::optional<Operand> key = unrepeated(found->key), value = unrepeated(found->value);
    if (key && value && graph_.type(*key)->sizes[1] == graph_.type(*value)->sizes[1])
      found->key = *key, found->value = *value;
    const at::Tensor mask = constant_tensor(found->mask);
    if (mask.defined() && is_filled_with(found->mask, mask.scalar_type() == at::kBool)) found->mask = {};
    const Step* maker = graph_.producer(found->key);
    while (maker && maker->is("slice.Tensor")) maker = graph_.producer((*maker)[0]);
    found->options.reads_cache = maker && !maker->written.empty() && graph_.may_view_input(found->key);
    return found;
  }

 private:
  template <class... Names>
  const Step* made_by(const Operand& operand, const Names&... names) const {
    const Step* const step = graph_.source(operand, root_);
    return step && step->is(names...) ? step : nullptr;
  }

  std::optional<Found> as_one_operator() const {
    const std::optional<int64_t> is_causal = constant_integer(root_[5]), allows_groups = constant_integer(root_[7]);
    const std::optional<double> scale = constant_number(root_[6]);
    if (!root_.is_pure || !is_causal || !allows_groups || (!scale && !is_none(root_[6]))) return std::nullopt;
    if (*is_causal && !is_none(root_[3])) return std::nullopt;
    return Found{root_[0], root_[1], root_[2], root_[3], {scale, *is_causal != 0}, *allows_groups != 0};
  }

  // Core ATen follows the softmax with: where(not any(not (scores == -inf)), zeros, weights).
  bool zeroes_masked_rows(const Step& choice, const Operand& scores) const {
    const Step* const none = made_by(choice[0], "logical_not");
    const Step* const any = none ? made_by((*none)[0], "any.dim") : nullptr;
    const Step* const kept = any ? made_by((*any)[0], "logical_not") : nullptr;
    const Step* const masked = kept ? made_by((*kept)[0], "eq.Scalar") : nullptr;
    const Step* const zeros = made_by(choice[1], "full_like");
    return masked && (*masked)[0].slot == scores.slot && constant_number((*masked)[1]) == kMinusInfinity &&
           is_last_dimension((*any)[1], 4) && constant_integer((*any)[2]) == 1 && zeros &&
           constant_number((*zeros)[1]) == 0;
  }

  std::optional<Found> written_out() {
    if (!root_.is("matmul") || !graph_.sole_source(root_[0], root_)) return std::nullopt;
    const Step* const choice = made_by(root_[0], "where.self");
    const Step* const softmax = made_by(choice ? (*choice)[2] : root_[0], "softmax.int");
    if (!softmax || !is_last_dimension((*softmax)[1], 4) || !graph_.is_float_on_cpu(softmax->result()))
      return std::nullopt;
    if (choice && !zeroes_masked_rows(*choice, (*softmax)[0])) return std::nullopt;

    std::vector<OperandPair> readings = either_order(graph_.source((*softmax)[0], root_), simd::Binary::kAdd);
    readings.push_back({(*softmax)[0], {}});
    for (const auto& [scores, mask] : readings) {
      double scale = 1;
      const Step* const product = made_by(without_factor(graph_, scores, root_, scale), "matmul");
      if (!product || (!is_none(mask) && !graph_.is_float_on_cpu(mask))) continue;
      const Step* const flip = made_by(without_factor(graph_, (*product)[1], root_, scale), "permute");
      if (!flip || constant_integers((*flip)[1]) != std::vector<int64_t>{0, 1, 3, 2}) continue;
      const Operand query = without_factor(graph_, (*product)[0], root_, scale);
      return Found{query, (*flip)[0], root_[1], mask, {.scale = scale, .is_safe = choice != nullptr}};
    }
    return std::nullopt;
  }

  bool suits_kernel(const Found& found) const {
    for (const Operand& operand : {found.query, found.key, found.value, root_.result()}) {
      if (!graph_.is_float_on_cpu(operand) || graph_.type(operand)->rank() != 4) return false;
    }
    const std::vector<int64_t> q = graph_.type(found.query)->sizes, k = graph_.type(found.key)->sizes,
                               v = graph_.type(found.value)->sizes;
    const bool has_groups = k[1] == 1 || (found.allows_groups && q[1] > 0 && k[1] > 0 && q[1] % k[1] == 0);
    if (q[0] != k[0] || q[3] != k[3] || q[3] <= 0 || k[1] == 0 || (q[1] != k[1] && !has_groups)) return false;
    if (!std::equal(k.begin(), k.end() - 1, v.begin())) return false;
    if (is_none(found.mask)) return true;
    const std::optional<TensorType> mask = graph_.type(found.mask);
    const std::vector<int64_t> scores{q[0], q[1], q[2], k[2]};
    return mask && mask->device.is_cpu() && (mask->dtype == at::kBool || mask->dtype == at::kFloat) &&
           mask->rank() <= 4 &&
           std::equal(mask->sizes.rbegin(), mask->sizes.rend(), scores.rbegin(),
                      [](int64_t size, int64_t wanted) { return size == 1 || size == wanted; });
  }

  // x[:, :, None].expand(batch, heads, copies, length, size).reshape(batch, heads * copies, length, size) gives x.
  std::optional<Operand> unrepeated(const Operand& operand) const {
    const Step* const joined = made_by(operand, "reshape");
    const Step* const copied = joined ? made_by((*joined)[0], "clone") : nullptr;
    const Step* const repeated = joined ? made_by((*(copied ? copied : joined))[0], "expand") : nullptr;
    const Step* const opened = repeated ? made_by((*repeated)[0], "unsqueeze") : nullptr;
    if (!opened || constant_integer((*opened)[1]) != 2) return std::nullopt;
    const std::optional<TensorType> one = graph_.type((*opened)[0]), many = graph_.type(repeated->result());
    if (!one || !many || one->rank() != 4 || many->rank() != 5 || one->sizes[1] <= 0 || many->sizes[2] <= 0)
      return std::nullopt;
    const std::vector<int64_t>& s = one->sizes;
    const bool only_repeats = many->sizes == std::vector{s[0], s[1], many->sizes[2], s[2], s[3]} &&
                              graph_.type(operand)->sizes == std::vector{s[0], s[1] * many->sizes[2], s[2], s[3]};
    return only_repeats ? std::optional((*opened)[0]) : std::nullopt;
  }

  Editor& graph_;
  Step& root_;
};

}  // namespace

int fuse_attention(Editor& graph) {
  int count = 0;
  for (Step& step : graph.steps()) {
    if (!step.is("scaled_dot_product_attention", "matmul") || graph.is_pinned(step.result())) continue;
    const std::optional<Found> found = Matcher(graph, step).find();
    if (!found) continue;
    graph.replace(step, kernel_step("attention", kernels::attention(found->options),
                                    {found->query, found->key, found->value, found->mask}));
    ++count;
  }
  return count;
}

}  // namespace ab::programs::passes
