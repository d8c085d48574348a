// The transforms of Winograd's F(2 x 2, 3 x 3), which gets four results from 16 products in place of 36. Each result
// still depends only on its own window, so a NaN spreads no further than in a direct convolution.

float spread_tile(const float* corner, int64_t row_stride, int64_t channels, float* out, int64_t plane_stride) {
  Floats most = {};
  for (int64_t c = 0; c < channels; c += kLanes) {
    const int64_t left = channels - c;
    Floats t[4][4];
    AB_UNROLLED for (int y = 0; y < 4; ++y) {
      Floats d[4];
      AB_UNROLLED for (int x = 0; x < 4; ++x) d[x] = load(corner + y * row_stride + x * channels + c, left);
      AB_UNROLLED for (int x = 0; x < 4; ++x) most = at_least(most, magnitude(d[x]));
      t[y][0] = d[0] - d[2], t[y][1] = d[1] + d[2], t[y][2] = d[2] - d[1], t[y][3] = d[1] - d[3];
    }
    AB_UNROLLED for (int x = 0; x < 4; ++x) {
      const Floats column[] = {t[0][x] - t[2][x], t[1][x] + t[2][x], t[2][x] - t[1][x], t[1][x] - t[3][x]};
      AB_UNROLLED for (int y = 0; y < 4; ++y) store(out + (y * 4 + x) * plane_stride + c, column[y], left);
    }
  }
  return largest(most)[0];
}

void gather_tile(const TileResults& given) {
  const TileResults tile = given;
  const Floats low = all(tile.activation.low), high = all(tile.activation.high);
  for (int64_t c = 0; c < tile.channels; c += kLanes) {
    const int64_t left = tile.channels - c;
    Floats t[2][4];
    AB_UNROLLED for (int x = 0; x < 4; ++x) {
      Floats m[4];
      AB_UNROLLED for (int y = 0; y < 4; ++y) m[y] = load(tile.products + (y * 4 + x) * tile.plane_stride + c, left);
      t[0][x] = m[0] + m[1] + m[2], t[1][x] = m[1] - m[2] - m[3];
    }
    AB_UNROLLED for (int i = 0; i < 4; ++i) {
      if (i / 2 >= tile.height || i % 2 >= tile.width) continue;
      const Floats* const m = t[i / 2];
      const int64_t place = i / 2 * tile.row_stride + i % 2 * tile.channels + c;
      Floats v = (i % 2 ? m[1] - m[2] - m[3] : m[0] + m[1] + m[2]) + load(tile.bias + c, left);
      if (tile.residual) v += load(tile.residual + place, left);
      if (tile.activation.kind == Unary::Kind::kClamp) v = at_most(at_least(v, low), high);
      store(tile.out + place, v, left);
    }
  }
  for (int y = 0; tile.activation.kind > Unary::Kind::kClamp && y < tile.height; ++y) {
    map(tile.activation, tile.out + y * tile.row_stride, tile.out + y * tile.row_stride, tile.width * tile.channels);
  }
}
