// Windows that slide over each channel by itself.

// The positions in a window that lie inside the image.
struct Taps {
  int64_t first, end;
};

inline Taps taps_inside(const Slide& slide, int64_t position, int64_t extent) {
  const int64_t start = position * slide.stride - slide.padding;
  Taps taps{0, slide.size};
  while (taps.first < taps.end && start + taps.first * slide.dilation < 0) ++taps.first;
  while (taps.first < taps.end && start + (taps.end - 1) * slide.dilation >= extent) --taps.end;
  return taps;
}

// P neighbouring pixels, whose windows have the same taps, in one vector of channels.
template <int P, bool kPools>
[[gnu::always_inline]] inline void slide_vector(const WindowRow& w, int64_t column, Taps ys, Taps xs, int64_t channel,
                                                int64_t left) {
  const int64_t channels = w.channels, step = w.across.stride * channels, tap_step = w.across.dilation * channels;
  const int64_t top = w.row * w.down.stride - w.down.padding, start = column * step - w.across.padding * channels;
  Floats sums[P];
  AB_UNROLLED for (int p = 0; p < P; ++p) sums[p] = kPools ? all(-kInfinity) : load(w.bias + channel, left);
  for (int64_t y = ys.first; y < ys.end; ++y) {
    int64_t place = (top + y * w.down.dilation) * w.width * channels + start + xs.first * tap_step + channel;
    int64_t tap = (y * w.across.size + xs.first) * channels + channel;
    for (int64_t x = xs.first; x < xs.end; ++x, place += tap_step, tap += channels) {
      const Floats weight = kPools ? Floats{} : load(w.weights + tap, left);
      AB_UNROLLED for (int p = 0; p < P; ++p) {
        const Floats value = load(w.image + place + p * step, left);
        sums[p] = kPools ? maximum(sums[p], value) : sums[p] + value * weight;
      }
    }
  }
  if (w.activation.kind == Unary::Kind::kClamp) {
    const Floats low = all(w.activation.low), high = all(w.activation.high);
    AB_UNROLLED for (int p = 0; p < P; ++p) sums[p] = at_most(at_least(sums[p], low), high);
  }
  AB_UNROLLED for (int p = 0; p < P; ++p) store(w.out + (column + p) * channels + channel, sums[p], left);
}

// The copy of the row's description is one that no store can change, so it stays in registers.
template <int P, bool kPools>
void slide_pixels(const WindowRow w, int64_t column, Taps ys, Taps xs) {
  int64_t channel = 0;
  for (; channel + kLanes <= w.channels; channel += kLanes) slide_vector<P, kPools>(w, column, ys, xs, channel, kLanes);
  if (channel < w.channels) slide_vector<P, kPools>(w, column, ys, xs, channel, w.channels - channel);
}

template <bool kPools>
void slide_row(const WindowRow& w) {
  const Taps ys = taps_inside(w.down, w.row, w.height);
  for (int64_t column = 0; column < w.out_width;) {
    const Taps xs = taps_inside(w.across, column, w.width);
    // How many pixels from here on have their whole window's width inside the image.
    const int64_t room = w.width + w.across.padding - w.across.span() - column * w.across.stride;
    const int64_t whole = xs.first > 0 || room < 0 ? 0 : std::min(room / w.across.stride + 1, w.out_width - column);
    if (whole >= 6) {
      slide_pixels<6, kPools>(w, std::exchange(column, column + 6), ys, xs);
    } else if (whole >= 2) {
      slide_pixels<2, kPools>(w, std::exchange(column, column + 2), ys, xs);
    } else {
      slide_pixels<1, kPools>(w, column++, ys, xs);
    }
  }
}

void slide(const WindowRow& w) {
  w.weights ? slide_row<false>(w) : slide_row<true>(w);
  if (w.activation.kind > Unary::Kind::kClamp) map(w.activation, w.out, w.out, w.out_width * w.channels);
}
