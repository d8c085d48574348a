// Decoding and preparing images.
#include <dlfcn.h>

#include "generated/npu/detection.h"
#include "npu/kernels/common/quant_core.h"

namespace ab::kernels {
namespace {

// libjpeg-turbo is loaded only when it is needed, so that nothing else depends on it.
template <typename Result, typename... Arguments>
Result turbojpeg(const char* name, Arguments... arguments) {
  static void* const library = dlopen("libturbojpeg.so.0", RTLD_NOW);
  TORCH_CHECK(library, "decoding JPEG needs libturbojpeg.so.0: install libturbojpeg0, or libjpeg-turbo");
  return reinterpret_cast<Result (*)(Arguments...)>(dlsym(library, name))(arguments...);
}

// (boxes, count, size): the weight of each pixel along one axis in each sample. A sample outside the image has none.
Tensor crop_weights(const Tensor& low, const Tensor& high, int64_t count, int64_t size, bool nearest) {
  const Tensor along = count > 1 ? at::linspace(0, 1, count, at::kFloat) : at::full({1}, 0.5, at::kFloat);
  const Tensor place = (low.unsqueeze(1).lerp(high.unsqueeze(1), along) * (size - 1)).unsqueeze(2);
  const Tensor gap = (nearest ? (place + 0.5).floor() : place) - at::arange(size, at::kFloat);
  return (1 - gap.abs()).relu().where(place.ge(0) & place.le(size - 1), 0);
}

}  // namespace

Tensor detection::decode_jpeg(const decode_jpeg_args& args) {
  Check("self", args.self).dtype(at::kByte).rank(1);
  require_entries("image_shape", args.image_shape, 3, 1);
  const int64_t channels = args.channels ? args.channels : args.image_shape[2];
  require(channels == 1 || channels == 3, "channels must be 1 or 3, not ", channels);
  if (!yields({{{channels, args.image_shape[0], args.image_shape[1]}, at::kByte}})) return {};
  const std::shared_ptr<void> decoder(turbojpeg<void*>("tjInitDecompress"),
                                      [](void* it) { turbojpeg<int>("tjDestroy", it); });
  const Tensor file = args.self.contiguous();
  const auto call = [&](const char* name, auto... arguments) {
    // An error code of 0 is a warning, such as that the file ends early.
    const bool fine = turbojpeg<int>(name, decoder.get(), file.const_data_ptr(), file.nbytes(), arguments...) == 0 ||
                      (args.try_recover_truncated && turbojpeg<int>("tjGetErrorCode", decoder.get()) == 0);
    require(fine, "self is not a whole JPEG file: ", turbojpeg<char*>("tjGetErrorStr2", decoder.get()));
  };
  int width = 0, height = 0, unused = 0;
  call("tjDecompressHeader2", &width, &height, &unused);
  require(height == args.image_shape[0] && width == args.image_shape[1], "image_shape must begin with ", height, ", ",
          width);
  const Tensor image = at::zeros({height, width, channels}, at::kByte);
  call("tjDecompress2", image.mutable_data_ptr(), width, /*pitch=*/0, height, /*RGB or grey=*/channels == 3 ? 0 : 6,
       /*flags=*/0);
  return image.permute({2, 0, 1});
}

Tensor detection::img_to_tensor(const img_to_tensor_args& args) {
  Check("self", args.self).dtype(at::kByte).rank(4);
  return yields({{args.self, at::kFloat}}) ? f32(args.self) / 255 : Tensor();
}

Tensor detection::image_normalize(const image_normalize_args& args) {
  Check("self", args.self).dtype({at::kByte, at::kHalf, at::kFloat}).shape({kAny, 3, kAny, kAny});
  require_range("dtype", args.dtype, 0, 1);
  require(args.mean && args.mean->size() == 3 && args.variance && args.variance->size() == 3,
          "mean and variance must have 3 entries");
  if (!yields({{args.self, args.dtype ? at::kHalf : at::kFloat}})) return {};
  guessing(true, "image_normalize divides by variance itself, as by a standard deviation");
  return (args.self - f32(at::tensor(*args.mean)).view({3, 1, 1})) / f32(at::tensor(*args.variance)).view({3, 1, 1});
}

Tensor detection::image_normalize_(const image_normalize__args& args) {
  Check("self", args.self).dtype(kHalfOrFloat);
  return yields({itself(args.self)})
             ? args.self.copy_(image_normalize({args.self, args.mean, args.variance, args.dtype}))
             : Tensor();
}

Tensor detection::crop_and_resize(const crop_and_resize_args& args) {
  Check("self", args.self).dtype({at::kByte, at::kHalf, at::kFloat}).rank(4);
  require_choice("method", args.method, {"bilinear", "nearest"});
  require_entries("crop_size", args.crop_size, 2, 1);
  const int64_t count = std::ssize(args.box_index);
  require(args.boxes && std::ssize(*args.boxes) == 4 * count, "boxes must have 4 entries for each of box_index");
  if (!yields({{Shape{count, args.self.sym_size(1)} + args.crop_size, args.self.scalar_type()}})) return {};
  const Tensor images = at::tensor(args.box_index), corners = f32(at::tensor(*args.boxes)).view({count, 4}).t();
  Check("box_index", images).values(0, args.self.size(0) - 1);
  const auto weights = [&](int64_t axis) {
    return crop_weights(corners[axis], corners[2 + axis], args.crop_size[axis], args.self.size(2 + axis),
                        args.method == "nearest")
        .unsqueeze(1);
  };
  const Tensor rows = weights(0), columns = weights(1).mT();
  const Tensor crops = rows.matmul(f32(args.self.index_select(0, images)))
                           .matmul(columns)
                           .where(rows.ne(0).any(3, true) & columns.ne(0).any(2, true), args.extrapolation_value);
  return args.self.is_floating_point() ? crops : saturate(crops, at::kByte);
}

}  // namespace ab::kernels
