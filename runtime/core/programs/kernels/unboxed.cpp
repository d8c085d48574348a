#include "core/programs/kernels/unboxed.h"

namespace ab::programs::kernels {
namespace {

using Body = at::Tensor (*)(const Call&);

class Unboxed final : public Kernel {
 public:
  explicit Unboxed(Body body) : body_(body) {}
  at::Tensor run(const Call& call) const override { return body_(call); }

 private:
  const Body body_;
};

std::optional<int64_t> bound(const Call& call, size_t place) {
  return call.has(place) ? std::optional(call.integer(place)) : std::nullopt;
}

const std::map<std::string_view, Body> kBodies{
    {"contiguous", [](const Call& c) { return c.tensor(0).contiguous(c10::MemoryFormat(c.integer(1))); }},
    {"expand", [](const Call& c) { return c.tensor(0).expand(c.integers(1)); }},
    {"permute", [](const Call& c) { return c.tensor(0).permute(c.integers(1)); }},
    {"reshape", [](const Call& c) { return c.tensor(0).reshape(c.integers(1)); }},
    {"select.int", [](const Call& c) { return c.tensor(0).select(c.integer(1), c.integer(2)); }},
    {"slice.Tensor",
     [](const Call& c) { return c.tensor(0).slice(c.integer(1), bound(c, 2), bound(c, 3), c.integer(4)); }},
    {"unsqueeze", [](const Call& c) { return c.tensor(0).unsqueeze(c.integer(1)); }},
};

}  // namespace

std::shared_ptr<Kernel> unboxed(std::string_view name) {
  const auto found = kBodies.find(name);
  return found == kBodies.end() ? nullptr : std::make_shared<Unboxed>(found->second);
}

}  // namespace ab::programs::kernels
