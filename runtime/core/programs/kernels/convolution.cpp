// Convolutions and pooling.
#include "core/programs/kernels/images.h"
#include "core/programs/kernels/matrix.h"

namespace ab::programs::kernels {
namespace {

// With the channels last, a convolution is a product whose rows are the windows, read where they lie in the image.
class Convolution final : public PackedLayer {
 public:
  Convolution(PackedMatrix matrix, Window window) : matrix_(std::move(matrix)), window_(window) {}

  std::shared_ptr<Layer> copy() const override { return std::make_shared<Convolution>(*this); }

  at::Tensor run(const Call& call) const override {
    const simd::Slide &down = window_.down, &across = window_.across;
    Images images(call, window_, matrix_.depth() / (down.size * across.size));
    at::Tensor result = images.empty_result(matrix_.columns());
    const at::Tensor addend = residual(call, result);
    images.load(down.padding, across.padding, down.padding, across.padding);

    c10::SmallVector<simd::Run, 16> runs;
    for (int64_t y = 0; y < down.size; ++y) {
      for (int64_t x = 0; x < across.size; ++x) {
        const int64_t offset = (y * down.dilation * images.width + x * across.dilation) * images.channels;
        if (runs.empty() || runs.back().offset + runs.back().length != offset) runs.push_back({offset, 0});
        runs.back().length += images.channels;
      }
    }
    const auto locate = [&](int64_t first, std::span<const float*> starts) {
      int64_t x = first % images.out_width, y = first / images.out_width % images.out_height;
      int64_t image = first / images.out_width / images.out_height;
      for (const float*& start : starts) {
        const int64_t line = image * images.height + y * down.stride;
        start = images.data + (line * images.width + x * across.stride) * images.channels;
        if (++x == images.out_width) x = 0, ++y;
        if (y == images.out_height) y = 0, ++image;
      }
    };
    matrix_.multiply({result.numel() / matrix_.columns(),
                      locate,
                      {runs.data(), runs.size()},
                      result.mutable_data_ptr<float>(),
                      addend.defined() ? addend.const_data_ptr<float>() : nullptr,
                      activation});
    return result;
  }

 private:
  const PackedMatrix matrix_;
  const Window window_;
};

// A depthwise convolution, whose weights are [taps, channels] with the bias as one more row. Without them, max pooling.
class Channelwise final : public PackedLayer {
 public:
  Channelwise(at::Tensor weights, Window window) : weights_(std::move(weights)), window_(window) {}

  bool takes_residual() const override { return false; }

  std::shared_ptr<Layer> copy() const override { return std::make_shared<Channelwise>(*this); }

  at::Tensor run(const Call& call) const override {
    Images images(call, window_, weights_.defined() ? std::optional(weights_.size(1)) : std::nullopt);
    at::Tensor result = images.empty_result(images.channels);
    images.load();
    const int64_t taps = window_.down.size * window_.across.size, row_length = images.out_width * images.channels;
    const float* const weights = weights_.defined() ? weights_.const_data_ptr<float>() : nullptr;
    float* const out = result.mutable_data_ptr<float>();
    in_parallel(images.count * images.out_height, row_length * taps, [&](int64_t begin, int64_t end) {
      for (int64_t line = begin; line < end; ++line) {
        simd::routines().slide({images.data + line / images.out_height * images.height * images.width * images.channels,
                                images.height, images.width, images.channels, window_.down, window_.across, weights,
                                weights ? weights + taps * images.channels : nullptr, activation,
                                line % images.out_height, images.out_width, out + line * row_length});
      }
    });
    return result;
  }

 private:
  const at::Tensor weights_;
  const Window window_;
};

}  // namespace

Packing direct_convolution(const at::Tensor& weight, const at::Tensor& bias, Window window) {
  return {PackedMatrix::size(weight.size(0), weight.numel() / weight.size(0)), [=](at::Tensor memory) {
            const at::Tensor rows = weight.movedim(1, -1).flatten(1);
            return std::make_shared<Convolution>(PackedMatrix(rows, bias, std::move(memory)), window);
          }};
}

Packing depthwise_convolution(const at::Tensor& weight, const at::Tensor& bias, Window window) {
  const int64_t channels = weight.size(0), taps = weight.numel() / channels;
  return {round_up((taps + 1) * channels, 16), [=](at::Tensor memory) {
            const at::Tensor rows = memory.narrow(0, 0, (taps + 1) * channels).view({taps + 1, channels});
            rows.narrow(0, 0, taps).copy_(weight.flatten(1).t());
            bias.defined() ? rows[taps].copy_(bias) : rows[taps].zero_();
            return std::make_shared<Channelwise>(rows, window);
          }};
}

std::shared_ptr<Kernel> max_pooling(Window window) { return std::make_shared<Channelwise>(at::Tensor(), window); }

}  // namespace ab::programs::kernels
