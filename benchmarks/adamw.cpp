// Prints the seconds of an AdamW step through the C API, and then through torch::optim, which tch-rs uses.
#include <atenbind.h>
#include <torch/optim/adamw.h>

#include <chrono>
#include <cstdio>

namespace {

constexpr int kRounds = 10;

// Four transformer blocks of width 768: 28 million parameters.
std::vector<at::Tensor> parameters() {
  std::vector<at::Tensor> all;
  for (int block = 0; block < 4; ++block) {
    for (const auto& [rows, columns] : {std::pair(2304, 768), {768, 768}, {3072, 768}, {768, 3072}}) {
      all.push_back(torch::randn({rows, columns}, torch::requires_grad()));
      all.push_back(torch::randn({rows}, torch::requires_grad()));
    }
  }
  for (at::Tensor& parameter : all) parameter.mutable_grad() = torch::randn_like(parameter);
  return all;
}

void check(ab_error* error) {
  if (error) throw std::runtime_error(ab_error_message(error));
}

template <class Step>
double seconds(Step step) {
  const auto start = std::chrono::steady_clock::now();
  step();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

}  // namespace

int main() {
  std::vector<ab_tensor> handles;
  for (const at::Tensor& parameter : parameters()) {
    check(ab_tensor_from_impl(&handles.emplace_back(), parameter.unsafeGetTensorImpl()));
  }
  ab_optimizer ours;
  check(ab_optimizer_adamw(&ours, handles.data(), handles.size(), 1e-3, 0.9, 0.999, 1e-8, 1e-2, 0, 0));
  torch::optim::AdamW theirs(parameters());
  double best_ours = 1e9, best_theirs = 1e9;
  for (int round = 0; round < kRounds; ++round) {
    best_ours = std::min(best_ours, seconds([&] { check(ab_optimizer_step(ours)); }));
    best_theirs = std::min(best_theirs, seconds([&] { theirs.step(); }));
  }
  std::printf("%g %g\n", best_ours, best_theirs);
}
