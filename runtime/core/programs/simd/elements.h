// Functions of single elements. Each gives what ATen does for NaN and the infinities.

// These two keep a NaN in `x`.
inline Floats at_least(Floats x, Floats low) { return low > x ? low : x; }
inline Floats at_most(Floats x, Floats high) { return high < x ? high : x; }
// And these keep one in either operand.
inline Floats maximum(Floats a, Floats b) { return b != b ? b : at_least(a, b); }
inline Floats minimum(Floats a, Floats b) { return b != b ? b : at_most(a, b); }

inline Floats magnitude(Floats x) { return Floats(Ints(x) & 0x7fffffff); }
inline Floats power_of_two(Ints exponent) { return Floats((exponent + 127) << 23); }

// Splits e^x into the result times 2^exponent.
inline Floats exp_fraction(Floats x, Ints& exponent) {
  // Adding this rounds to a whole number, which is left in the lowest bits.
  const Floats shifter = all(0x1.8p23f), shifted = x * 1.44269504f + shifter, whole = shifted - shifter;
  exponent = Ints(shifted) - Ints(shifter);
  // ln 2 is taken in two parts, the first of which is multiplied exactly.
  const Floats r = x - whole * 0.693359375f + whole * 2.12194440e-4f;
  return 1 + r * (1 + r * (0.5f + r * (1 / 6.f + r * (1 / 24.f + r * (1 / 120.f + r * (1 / 720.f))))));
}

inline Floats exponential(Floats x) {
  Ints exponent;
  const Floats fraction = exp_fraction(at_most(at_least(x, all(-105)), all(89)), exponent);
  // In two steps, to reach the subnormal numbers and infinity.
  return fraction * power_of_two(exponent >> 1) * power_of_two(exponent - (exponent >> 1));
}

// For x <= 0, where a result that would be subnormal may as well be zero.
inline Floats decay(Floats x) {
  Ints exponent;
  const Floats fraction = exp_fraction(at_least(x, all(-87)), exponent);
  return x < -87 ? Floats{} : fraction * power_of_two(exponent);
}

inline Floats sigmoid(Floats x) {
  const Floats e = decay(-magnitude(x));
  return (x < 0 ? e : all(1)) / (1 + e);
}

inline Floats hyperbolic_tangent(Floats x) {
  const Floats e = decay(-2 * magnitude(x)), far = (1 - e) / (1 + e), s = x * x;
  // Near zero the subtraction above loses digits, and the series does not.
  const Floats near = x * (1 + s * (-1 / 3.f + s * (2 / 15.f + s * (-17 / 315.f + s * (62 / 2835.f)))));
  return s < 0.09f ? near : x < 0 ? -far : far;
}

// The normal distribution's tail is formula 7.1.26 of Abramowitz and Stegun, which is within 1e-7.
inline Floats gelu(Floats x) {
  const Floats t = 1 / (1 + magnitude(x) * 0.231641888f);
  const Floats series =
      0.127414796f + t * (-0.142248368f + t * (0.710706871f + t * (-0.726576014f + t * 0.530702715f)));
  const Floats tail = t * series * decay(-0.5f * x * x);
  return x * (x < 0 ? tail : 1 - tail);
}

inline Floats relu6_above(Floats x) { return at_most(at_least(x + 3, Floats{}), all(6)); }

template <Unary::Kind kind>
[[gnu::always_inline]] inline Floats apply(Floats x, Floats low, Floats high) {
  using enum Unary::Kind;
  if constexpr (kind == kClamp) return at_most(at_least(x, low), high);
  if constexpr (kind == kLeakyRelu) return x > 0 ? x : x * low;
  if constexpr (kind == kGelu) return gelu(x);
  if constexpr (kind == kGeluTanh) return x * sigmoid(1.59576912f * (x + 0.044715f * x * x * x));
  if constexpr (kind == kSilu) return x * sigmoid(x);
  if constexpr (kind == kSigmoid) return sigmoid(x);
  if constexpr (kind == kTanh) return hyperbolic_tangent(x);
  if constexpr (kind == kHardsigmoid) return relu6_above(x) / 6;
  if constexpr (kind == kHardswish) return x * relu6_above(x) / 6;
  if constexpr (kind == kExp) return exponential(x);
  if constexpr (kind == kNeg) return -x;
  if constexpr (kind == kAbs) return magnitude(x);
  if constexpr (kind == kSqrt) return root(x);
  if constexpr (kind == kRsqrt) return 1 / root(x);
  if constexpr (kind == kReciprocal) return 1 / x;
  if constexpr (kind == kSquare) return x * x;
  if constexpr (kind == kCube) return x * x * x;
  return x;
}

// Tries each kind in turn, which the compiler makes one jump.
template <int number = 0>
[[gnu::always_inline]] inline void map_from(Unary function, const float* in, float* out, int64_t count) {
  constexpr auto kind = Unary::Kind(number);
  if (function.kind == kind) {
    const Floats low = all(function.low), high = all(function.high);
    for (int64_t i = 0; i < count; i += kLanes) {
      store(out + i, apply<kind>(load(in + i, count - i), low, high), count - i);
    }
  } else if constexpr (kind != Unary::Kind::kCube) {
    map_from<number + 1>(function, in, out, count);
  }
}

[[gnu::flatten]] void map(Unary function, const float* in, float* out, int64_t count) {
  map_from(function, in, out, count);
}

template <Binary operation>
void combine_as(Elements a, Elements b, float* out, int64_t count) {
  using enum Binary;
  const Floats first_a = all(*a.data), first_b = all(*b.data);
  for (int64_t i = 0; i < count; i += kLanes) {
    const Floats x = a.is_repeated ? first_a : load(a.data + i, count - i);
    const Floats y = b.is_repeated ? first_b : load(b.data + i, count - i);
    const Floats result = operation == kAdd       ? x + y
                          : operation == kSub     ? x - y
                          : operation == kMul     ? x * y
                          : operation == kDiv     ? x / y
                          : operation == kMaximum ? maximum(x, y)
                                                  : minimum(x, y);
    store(out + i, result, count - i);
  }
}

void combine(Binary operation, Elements a, Elements b, float* out, int64_t count) {
  using enum Binary;
  static constexpr void (*kLoops[])(Elements, Elements, float*, int64_t) = {combine_as<kAdd>,     combine_as<kSub>,
                                                                            combine_as<kMul>,     combine_as<kDiv>,
                                                                            combine_as<kMaximum>, combine_as<kMinimum>};
  if (count > 0) kLoops[int(operation)](a, b, out, count);
}
