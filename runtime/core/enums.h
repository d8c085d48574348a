// Our fixed numbering of PyTorch's enums: a value's number is its position in the table.
#pragma once

#include <c10/core/Device.h>
#include <c10/core/Layout.h>
#include <c10/core/MemoryFormat.h>
#include <c10/core/QScheme.h>
#include <c10/core/ScalarType.h>

#include <algorithm>
#include <array>

#include "core/error.h"

namespace ab {

template <class Enum>
struct Numbering;

template <>
struct Numbering<c10::ScalarType> {
  using enum c10::ScalarType;
  static constexpr const char* kName = "dtype";
  static constexpr std::array kValues{Byte,
                                      Char,
                                      Short,
                                      Int,
                                      Long,
                                      Half,
                                      Float,
                                      Double,
                                      ComplexHalf,
                                      ComplexFloat,
                                      ComplexDouble,
                                      Bool,
                                      QInt8,
                                      QUInt8,
                                      QInt32,
                                      BFloat16,
                                      QUInt4x2,
                                      QUInt2x4,
                                      Bits1x8,
                                      Bits2x4,
                                      Bits4x2,
                                      Bits8,
                                      Bits16,
                                      Float8_e5m2,
                                      Float8_e4m3fn,
                                      Float8_e5m2fnuz,
                                      Float8_e4m3fnuz,
                                      UInt16,
                                      UInt32,
                                      UInt64,
                                      UInt1,
                                      UInt2,
                                      UInt3,
                                      UInt4,
                                      UInt5,
                                      UInt6,
                                      UInt7,
                                      Int1,
                                      Int2,
                                      Int3,
                                      Int4,
                                      Int5,
                                      Int6,
                                      Int7,
                                      Float8_e8m0fnu,
                                      Float4_e2m1fn_x2};
};

template <>
struct Numbering<c10::Layout> {
  using enum c10::Layout;
  static constexpr const char* kName = "layout";
  static constexpr std::array kValues{Strided, Sparse, SparseCsr, Mkldnn, SparseCsc, SparseBsr, SparseBsc, Jagged};
};

template <>
struct Numbering<c10::MemoryFormat> {
  using enum c10::MemoryFormat;
  static constexpr const char* kName = "memory format";
  static constexpr std::array kValues{Contiguous, Preserve, ChannelsLast, ChannelsLast3d};
};

template <>
struct Numbering<c10::QScheme> {
  using enum c10::QScheme;
  static constexpr const char* kName = "quantisation scheme";
  static constexpr std::array kValues{PER_TENSOR_AFFINE, PER_CHANNEL_AFFINE, PER_TENSOR_SYMMETRIC,
                                      PER_CHANNEL_SYMMETRIC, PER_CHANNEL_AFFINE_FLOAT_QPARAMS};
};

template <>
struct Numbering<c10::DeviceType> {
  using enum c10::DeviceType;
  static constexpr const char* kName = "device type";
  static constexpr std::array kValues{CPU, PrivateUse1, CUDA, Meta, MPS, XPU};
};

template <class Enum>
[[gnu::always_inline]] inline Enum decode(int32_t number, const char* argument) {
  const auto& values = Numbering<Enum>::kValues;
  if (static_cast<uint32_t>(number) >= values.size()) [[unlikely]] {
    fail(AB_ERROR_VALUE, "argument '", argument, "' is ", number, ", which is not a ", +Numbering<Enum>::kName);
  }
  return values[number];
}

template <class Enum>
int32_t encode(Enum value) {
  const auto& values = Numbering<Enum>::kValues;
  const auto found = std::find(values.begin(), values.end(), value);
  if (found == values.end()) {
    fail(AB_ERROR_UNAVAILABLE, "PyTorch's ", +Numbering<Enum>::kName, " ", static_cast<int>(value),
         " has no number in the C ABI");
  }
  return static_cast<int32_t>(found - values.begin());
}

c10::Device split_device(ab_device device, const char* argument);
// For a device about to be used: decoding an npu is what brings the simulated device up.
c10::Device decode_device(ab_device device, const char* argument);
ab_device encode(c10::Device device);

}  // namespace ab
