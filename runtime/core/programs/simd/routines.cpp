#include "core/programs/simd/routines.h"

#include <ATen/Version.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>
#include <utility>

#ifdef __x86_64__
#include <immintrin.h>
#endif

#define AB_PRAGMA(text) _Pragma(#text)
#ifdef __clang__
#define AB_BEGIN_TARGET(features) \
  AB_PRAGMA(clang attribute push(__attribute__((target(features))), apply_to = function))
#define AB_END_TARGET AB_PRAGMA(clang attribute pop)
#else
#define AB_BEGIN_TARGET(features) AB_PRAGMA(GCC push_options) AB_PRAGMA(GCC target(features))
#define AB_END_TARGET AB_PRAGMA(GCC pop_options)
#endif
// An array of vectors stays in registers only if every loop over it is unrolled.
#define AB_UNROLLED AB_PRAGMA(GCC unroll 32)

// Each namespace says what the vector types cannot, and then includes the loops. Those hold no lambdas, which g++ would
// compile for the baseline processor.
namespace ab::programs::simd {

// What every 64-bit processor has: NEON on Arm, and SSE2 on x86.
namespace baseline {

#ifdef __aarch64__
constexpr int kLanes = 4, kPanelVectors = 4;
#else
constexpr int kLanes = 4, kPanelVectors = 2;
#endif
using Floats = float __attribute__((vector_size(16)));
using Ints = int32_t __attribute__((vector_size(16)));

inline Floats load_first(const float* from, int count) {
  Floats v = {};
  std::memcpy(&v, from, count * sizeof(float));
  return v;
}
inline void store_first(float* to, Floats v, int count) { std::memcpy(to, &v, count * sizeof(float)); }
inline Floats root(Floats v) { return Floats{std::sqrt(v[0]), std::sqrt(v[1]), std::sqrt(v[2]), std::sqrt(v[3])}; }
inline Ints load_bytes(const int8_t* from) { return Ints{from[0], from[1], from[2], from[3]}; }
inline void store_bytes(int8_t* to, Ints v) { AB_UNROLLED for (int i = 0; i < kLanes; ++i) to[i] = v[i]; }

#include "core/programs/simd/loops.h"

}  // namespace baseline

#ifdef __x86_64__
AB_BEGIN_TARGET("avx2,fma")
namespace avx2 {

constexpr int kLanes = 8, kPanelVectors = 2;
using Floats = float __attribute__((vector_size(32)));
using Ints = int32_t __attribute__((vector_size(32)));

inline __m256i first(int count) { return __m256i(Ints{0, 1, 2, 3, 4, 5, 6, 7} < count); }
inline Floats load_first(const float* from, int count) { return _mm256_maskload_ps(from, first(count)); }
inline void store_first(float* to, Floats v, int count) { _mm256_maskstore_ps(to, first(count), v); }
inline Floats root(Floats v) { return _mm256_sqrt_ps(v); }
inline Ints load_bytes(const int8_t* from) { return Ints(_mm256_cvtepi8_epi32(_mm_loadu_si64(from))); }
inline void store_bytes(int8_t* to, Ints v) {
  const __m256i lowest = _mm256_shuffle_epi8(__m256i(v), _mm256_set1_epi32(0x0c080400));
  _mm_storeu_si64(to, _mm_unpacklo_epi32(_mm256_castsi256_si128(lowest), _mm256_extracti128_si256(lowest, 1)));
}

#include "core/programs/simd/loops.h"

}  // namespace avx2
AB_END_TARGET

AB_BEGIN_TARGET("avx512f,avx512dq,avx512vl,avx512bw,fma")
namespace avx512 {

constexpr int kLanes = 16, kPanelVectors = 4;
using Floats = float __attribute__((vector_size(64)));
using Ints = int32_t __attribute__((vector_size(64)));

inline Floats load_first(const float* from, int count) { return _mm512_maskz_loadu_ps((1 << count) - 1, from); }
inline void store_first(float* to, Floats v, int count) { _mm512_mask_storeu_ps(to, (1 << count) - 1, v); }
inline Floats root(Floats v) { return _mm512_maskz_sqrt_ps(0xffff, v); }
inline Ints load_bytes(const int8_t* from) {
  return Ints(_mm512_maskz_cvtepi8_epi32(0xffff, _mm_loadu_si128(reinterpret_cast<const __m128i*>(from))));
}
inline void store_bytes(int8_t* to, Ints v) { _mm512_mask_cvtepi32_storeu_epi8(to, 0xffff, __m512i(v)); }

#include "core/programs/simd/loops.h"

}  // namespace avx512
AB_END_TARGET
#endif

const Routines& routines() {
  static const Routines& chosen = []() -> const Routines& {
#ifdef __x86_64__
    // ATen takes the variable at its word, even on a processor that lacks those instructions.
    const std::string capability = at::get_cpu_capability();
    if (capability == "AVX512" && __builtin_cpu_supports("avx512vl")) return avx512::kRoutines;
    if (capability.starts_with("AVX") && __builtin_cpu_supports("avx2")) return avx2::kRoutines;
#endif
    return baseline::kRoutines;
  }();
  return chosen;
}

}  // namespace ab::programs::simd
