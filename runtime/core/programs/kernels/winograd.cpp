// 3 x 3 convolutions by Winograd's method: each tile of 4 x 4 pixels is spread over 16 planes, each plane is multiplied
// by a matrix of its own, and the 16 products are gathered into 2 x 2 results.
#include <ATen/Parallel.h>

#include "core/programs/kernels/images.h"
#include "core/programs/kernels/matrix.h"

namespace ab::programs::kernels {
namespace {

constexpr int64_t kPlanes = 16, kMostTilesAtOnce = 60;
// The transforms subtract pixels, which would make a NaN of an infinity or of an overflow.
constexpr float kLargestSafePixel = 1e30f;

class Winograd final : public PackedLayer {
 public:
  Winograd(const at::Tensor& weight, const at::Tensor& bias, Window window, const at::Tensor& memory)
      : bias_(bias.defined() ? bias.clone(at::MemoryFormat::Contiguous) : weight.new_zeros({weight.size(0)})),
        window_(window) {
    const auto spread = [](const at::Tensor& taps) {
      const at::Tensor ends = taps[0] + taps[2];
      return std::array{taps[0], (ends + taps[1]) / 2, (ends - taps[1]) / 2, taps[2]};
    };
    const int64_t size = memory.numel() / kPlanes;
    for (const at::Tensor& row : spread(weight.permute({2, 3, 0, 1}).contiguous())) {
      for (const at::Tensor& plane : spread(row)) {
        planes_.emplace_back(plane, at::Tensor(), memory.narrow(0, planes_.size() * size, size));
      }
    }
  }

  std::shared_ptr<Layer> copy() const override { return std::make_shared<Winograd>(*this); }

  at::Tensor run(const Call& call) const override {
    Images images(call, window_, planes_[0].depth());
    at::Tensor result = images.empty_result(planes_[0].columns());
    if (result.numel() == 0) return result;
    const at::Tensor addend = residual(call, result);
    const int64_t top = window_.down.padding, left = window_.across.padding;
    images.load(top, left, top + images.out_height % 2, left + images.out_width % 2);

    const int64_t tiles = images.count * divide_up(images.out_height, 2) * divide_up(images.out_width, 2);
    const int64_t blocks = divide_up(tiles, kMostTilesAtOnce);
    // Where blocks would leave threads idle, the threads share the work within each block instead.
    const bool shares_blocks = blocks % at::get_num_threads() == 0 || blocks > 4 * at::get_num_threads();
    std::atomic<bool> is_safe = true;
    in_parallel(blocks, shares_blocks ? kMostTilesAtOnce * planes_[0].depth() * planes_[0].columns() * kPlanes : 0,
                [&](int64_t begin, int64_t end) {
                  for (int64_t block = begin; block < end && is_safe; ++block) {
                    const int64_t first = tiles * block / blocks, count = tiles * (block + 1) / blocks - first;
                    if (!run_block(call, images, first, count, result, addend)) is_safe = false;
                  }
                });
    return is_safe ? result : direct()->run(call);
  }

 private:
  struct Corner {
    int64_t image, y, x;
  };

  static Corner corner_of(const Images& images, int64_t tile) {
    const int64_t across = divide_up(images.out_width, 2), down = divide_up(images.out_height, 2);
    return {tile / across / down, tile / across % down * 2, tile % across * 2};
  }

  // False if a pixel is too large.
  bool run_block(const Call& call, const Images& images, int64_t first, int64_t count, const at::Tensor& result,
                 const at::Tensor& addend) const {
    const simd::Routines& simd = simd::routines();
    const int64_t depth = images.channels, columns = planes_[0].columns();
    // An odd number of cache lines apart, so that the planes do not compete for one set of the cache.
    const int64_t in_stride = round_up(count * depth, 32) + 16, out_stride = round_up(count * columns, 32) + 16;
    const Scratch spread = call.scratch(kPlanes * in_stride), products = call.scratch(kPlanes * out_stride);
    std::atomic<bool> is_safe = true;
    in_parallel(count, depth * kPlanes * 4, [&](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i) {
        const auto [image, y, x] = corner_of(images, first + i);
        const float* const pixel = images.data + ((image * images.height + y) * images.width + x) * depth;
        const float most = simd.spread_tile(pixel, images.width * depth, depth, spread.data() + i * depth, in_stride);
        if (most > kLargestSafePixel) is_safe = false;
      }
    });
    in_parallel(kPlanes, count * depth * columns, [&](int64_t begin, int64_t end) {
      const simd::Run whole{0, depth};
      for (int64_t plane = begin; plane < end; ++plane) {
        const auto locate = [&](int64_t row, std::span<const float*> starts) {
          for (const float*& start : starts) start = spread.data() + plane * in_stride + row++ * depth;
        };
        planes_[plane].multiply({count, locate, {&whole, 1}, products.data() + plane * out_stride, nullptr, {}});
      }
    });
    float* const out = result.mutable_data_ptr<float>();
    const float* const added = addend.defined() ? addend.const_data_ptr<float>() : nullptr;
    in_parallel(count, columns * kPlanes * 4, [&](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i) {
        const auto [image, y, x] = corner_of(images, first + i);
        const int64_t place = ((image * images.out_height + y) * images.out_width + x) * columns;
        simd.gather_tile({products.data() + i * columns, out_stride, columns, bias_.const_data_ptr<float>(),
                          added ? added + place : nullptr, activation, out + place, images.out_width * columns,
                          std::min<int64_t>(2, images.out_height - y), std::min<int64_t>(2, images.out_width - x)});
      }
    });
    return is_safe;
  }

  // The same layer as a direct convolution. It is rarely needed, so its weights are worked out again and not kept.
  std::shared_ptr<Layer> direct() const {
    std::vector<at::Tensor> planes;
    for (const PackedMatrix& plane : planes_) planes.push_back(plane.unpacked());
    const auto gather = [](const at::Tensor& four) { return at::stack({four[0], four[1] - four[2], four[3]}, -1); };
    const Packing packing = direct_convolution(gather(gather(at::stack(planes).unflatten(0, {4, 4}))), bias_, window_);
    const std::shared_ptr<Layer> layer = packing.pack(allocate_weights(packing.size));
    layer->activation = activation;
    return layer;
  }

  std::vector<PackedMatrix> planes_;
  const at::Tensor bias_;
  const Window window_;
};

}  // namespace

std::optional<Packing> winograd_convolution(const at::Tensor& weight, const at::Tensor& bias, Window window) {
  for (const simd::Slide& slide : {window.down, window.across}) {
    if (slide.size != 3 || slide.stride != 1 || slide.dilation != 1) return std::nullopt;
  }
  // With few channels the transforms cost more than they save. With many, the weights growing by 16 / 9 does.
  const int64_t outputs = weight.size(0), inputs = weight.size(1);
  if (std::min(inputs, outputs) < 32 || inputs * outputs > 256 * 256 || !weight.isfinite().all().item<bool>())
    return std::nullopt;
  return Packing{kPlanes * PackedMatrix::size(outputs, inputs),
                 [=](at::Tensor memory) { return std::make_shared<Winograd>(weight, bias, window, memory); }};
}

}  // namespace ab::programs::kernels
