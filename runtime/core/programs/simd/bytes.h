// Quantised values, of one byte each.

inline Floats load_steps(const int8_t* from) { return __builtin_convertvector(load_bytes(from), Floats); }

// Each weight is made as it is used, so that memory is read at a quarter of the cost of float32.
template <int R>
void byte_tile(const BytePanel& p, const float* const* rows, float* out) {
  constexpr int V = kPanelVectors, kWidth = V * kLanes;
  const int8_t* steps = p.steps;
  std::fill_n(out, R * kWidth, 0.f);
  for (int64_t start = 0, group = 0; start < p.depth; start += p.group_depth, group += kWidth) {
    // One row alone would wait for each sum before it could add the next product, so odd and even ones go apart.
    constexpr int kChains = R == 1 ? 2 : 1;
    Floats sums[kChains * R][V] = {};
    Ints zeros[V];
    AB_UNROLLED for (int v = 0; v < V; ++v) zeros[v] = load_bytes(p.zero_points + group + v * kLanes);
    for (int64_t k = start, end = start + p.group_depth; k < end;) {
      AB_UNROLLED for (int chain = 0; chain < kChains; ++chain) {
        if (k == end) break;
        __builtin_prefetch(steps + 4096);
        AB_UNROLLED for (int v = 0; v < V; ++v) {
          const Floats weights = __builtin_convertvector(load_bytes(steps + v * kLanes) - zeros[v], Floats);
          AB_UNROLLED for (int r = 0; r < R; ++r) sums[chain * R + r][v] += all(rows[r][k]) * weights;
        }
        ++k, steps += kWidth;
      }
    }
    AB_UNROLLED for (int i = 0; i < kChains * R * V; ++i) {
      float* const place = out + i % (R * V) * kLanes;
      store(place, load(place) + sums[i / V][i % V] * load(p.scales + group + i % V * kLanes));
    }
  }
}

void multiply_bytes(const BytePanel& panel, std::span<const float* const> rows, float* out) {
  static constexpr void (*kTiles[kMostByteRows])(const BytePanel&, const float* const*, float*) = {
      byte_tile<1>, byte_tile<2>, byte_tile<3>, byte_tile<4>};
  kTiles[rows.size() - 1](panel, rows.data(), out);
}

void widen(const BytePanel& p, int64_t first, int64_t count, float* out) {
  constexpr int kWidth = kPanelVectors * kLanes;
  for (int64_t k = first, end = first + count; k < end;) {
    const int64_t group = k / p.group_depth, last = std::min(end, (group + 1) * p.group_depth);
    Floats zeros[kPanelVectors], scales[kPanelVectors];
    AB_UNROLLED for (int v = 0; v < kPanelVectors; ++v) {
      zeros[v] = load_steps(p.zero_points + group * kWidth + v * kLanes);
      scales[v] = load(p.scales + group * kWidth + v * kLanes);
    }
    for (const int8_t* steps = p.steps + k * kWidth; k < last; ++k, steps += kWidth, out += kWidth) {
      __builtin_prefetch(steps + 4096);
      AB_UNROLLED for (int v = 0; v < kPanelVectors; ++v) {
        store(out + v * kLanes, (load_steps(steps + v * kLanes) - zeros[v]) * scales[v]);
      }
    }
  }
}

void quantize(const float* in, int8_t* out, int64_t count, float factor, float zero_point, float least, float most) {
  const Floats low = all(least - zero_point), high = all(most - zero_point);
  for (int64_t i = 0; i < count; i += kLanes) {
    const Floats x = at_most(at_least(load(in + i, count - i) * factor, low), high);
    // Adding this rounds to a whole number, which is left in the lowest bits. A NaN becomes 0, as in ATen's cast.
    const Ints steps = x == x ? Ints(x + 0x1.8p23f) + int(zero_point) : Ints{};
    int8_t last[kLanes];
    store_bytes(count - i >= kLanes ? out + i : last, steps);
    if (count - i < kLanes) std::memcpy(out + i, last, count - i);
  }
}

void dequantize(const int8_t* in, bool is_signed, float* out, int64_t count, float scale, float zero_point) {
  for (int64_t i = 0; i < count; i += kLanes) {
    int8_t last[kLanes] = {};
    if (count - i < kLanes) std::memcpy(last, in + i, count - i);
    const Ints steps = load_bytes(count - i >= kLanes ? in + i : last) & (is_signed ? -1 : 255);
    store(out + i, (__builtin_convertvector(steps, Floats) - zero_point) * scale, count - i);
  }
}

void rescale(const int32_t* sums, const int32_t* totals, int zero_point, const float* scales, float scale, float* out,
             int64_t count) {
  for (int64_t i = 0; i < count; i += kLanes) {
    const Ints sum = Ints(load(reinterpret_cast<const float*>(sums + i), count - i));
    const Ints total = Ints(load(reinterpret_cast<const float*>(totals + i), count - i));
    store(out + i, __builtin_convertvector(sum - total * zero_point, Floats) * scale * load(scales + i, count - i),
          count - i);
  }
}

constexpr ByteRoutines kByteRoutines{multiply_bytes, widen, quantize, dequantize, rescale};
