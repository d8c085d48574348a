// Sizes that may be symbolic, as they are while torch traces a program.
#pragma once

#include <ATen/ATen.h>

#include <optional>
#include <vector>

namespace ab::kernels {

using at::Tensor;
using OptionalTensor = std::optional<Tensor>;
using Tensors = std::vector<Tensor>;
using Sizes = std::vector<int64_t>;
using Size = c10::SymInt;
template <size_t N>
using Tuple = decltype(std::tuple_cat(std::array<Tensor, N>()));

// Axes may be counted from the end. The members are out of line, since a Size takes much code to copy and destroy.
class Shape {
 public:
  Shape();
  Shape(std::initializer_list<Size> sizes);
  Shape(at::IntArrayRef sizes);
  Shape(c10::SymIntArrayRef sizes);
  Shape(const Sizes& sizes);
  Shape(const Tensor& tensor);
  Shape(const Shape& other);
  Shape& operator=(const Shape& other);
  ~Shape();

  int64_t rank() const { return std::ssize(sizes_); }
  const Size& operator[](int64_t axis) const;
  c10::SymIntArrayRef sizes() const { return sizes_; }
  Size numel() const;
  // Only for a kernel that has data.
  at::IntArrayRef ints() const;

  Shape with(int64_t axis, const Size& size) const;
  Shape without(int64_t axis) const;
  Shape before(int64_t axis) const;
  Shape from(int64_t axis) const;
  Shape operator+(const Shape& more) const;

 private:
  std::vector<Size> sizes_;
};

Size ceil_div(const Size& size, int64_t step);

}  // namespace ab::kernels
