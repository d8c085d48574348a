// Matrix products. A tile of the result stays in registers while its rows and the panel stream past.

constexpr int kTileRows = 6;

// `ahead` moves on by `pace` bytes for each row of the panel, so that the tiles between them fetch the next panel.
template <int R, int V>
void tile(const Product& p, int64_t first_row, const char* ahead, int64_t pace) {
  Floats sums[R][V];
  AB_UNROLLED for (int r = 0; r < R; ++r) { AB_UNROLLED for (int v = 0; v < V; ++v) sums[r][v] = Floats{}; }
  const float* rows[R];
  AB_UNROLLED for (int r = 0; r < R; ++r) rows[r] = p.rows[first_row + r];
  const float* panel = p.panel;
  const int64_t panel_stride = p.panel_stride;
  for (const Run& run : p.runs) {
    for (int64_t k = run.offset, end = k + run.length; k < end; ++k, panel += panel_stride, ahead += pace) {
      __builtin_prefetch(ahead, 0, 2);
      if constexpr (V * sizeof(Floats) > 128) __builtin_prefetch(ahead + 64, 0, 2);
      Floats weights[V];
      AB_UNROLLED for (int v = 0; v < V; ++v) weights[v] = load(panel + v * kLanes);
      AB_UNROLLED for (int r = 0; r < R; ++r) {
        const Floats x = all(rows[r][k]);
        AB_UNROLLED for (int v = 0; v < V; ++v) sums[r][v] += x * weights[v];
      }
    }
  }

  const int64_t stride = p.out_stride, last = p.columns - (V - 1) * kLanes;
  float* const out = p.out + first_row * stride;
  if (p.bias) {
    AB_UNROLLED for (int i = 0; i < R * V; ++i) sums[i / V][i % V] += load(p.bias + i % V * kLanes);
  }
  // These come last, since small products would lose digits if each were added to a large residual.
  const float* const addends[] = {p.accumulates ? out : nullptr,
                                  p.residual ? p.residual + first_row * stride : nullptr};
  for (const float* addend : addends) {
    if (!addend) continue;
    AB_UNROLLED for (int i = 0; i < R * V; ++i) {
      sums[i / V][i % V] += load(addend + i / V * stride + i % V * kLanes, i % V == V - 1 ? last : kLanes);
    }
  }
  if (p.activation.kind == Unary::Kind::kClamp) {
    const Floats low = all(p.activation.low), high = all(p.activation.high);
    AB_UNROLLED for (int i = 0; i < R * V; ++i) sums[i / V][i % V] = at_most(at_least(sums[i / V][i % V], low), high);
  }
  AB_UNROLLED for (int i = 0; i < R * V; ++i) {
    store(out + i / V * stride + i % V * kLanes, sums[i / V][i % V], i % V == V - 1 ? last : kLanes);
  }
}

using Tile = void (*)(const Product&, int64_t, const char*, int64_t);

template <int... kNumbers>
constexpr std::array<Tile, sizeof...(kNumbers)> list_tiles(std::integer_sequence<int, kNumbers...>) {
  return {tile<kNumbers % kTileRows + 1, kNumbers / kTileRows + 1>...};
}

void multiply(const Product& p) {
  static constexpr auto kTiles = list_tiles(std::make_integer_sequence<int, kTileRows * kPanelVectors>());
  const Tile* const tiles = &kTiles[(p.columns - 1) / kLanes * kTileRows];
  const int64_t count = p.rows.size(), tile_count = (count + kTileRows - 1) / kTileRows;
  if (count == 0) return;
  int64_t depth = 0;
  for (const Run& run : p.runs) depth += run.length;
  // A lone tile waits for memory whatever is fetched, and the processor follows its one stream unaided.
  const bool fetches = p.next_panel && tile_count > 1;
  const int64_t pace = fetches ? (p.panel_stride * sizeof(float) + tile_count - 1) / tile_count : 0;
  const char* ahead = reinterpret_cast<const char*>(fetches ? p.next_panel : p.panel);
  const bool maps = p.activation.kind > Unary::Kind::kClamp;
  // The tiles differ by one row at most, since a very short one cannot keep the processor busy.
  const int64_t least = count / tile_count, taller = count % tile_count;
  for (int64_t t = 0, row = 0; t < tile_count; ++t, ahead += pace * depth) {
    const int64_t height = least + (t < taller);
    tiles[height - 1](p, row, ahead, pace);
    for (const int64_t end = row + height; row < end; ++row) {
      if (maps) map(p.activation, p.out + row * p.out_stride, p.out + row * p.out_stride, p.columns);
    }
  }
}

void dot_rows(const float* vector, int64_t length, const float* rows, int64_t stride, int64_t count, float* out) {
  for (int64_t row = 0; row < count; ++row, rows += stride) {
    Floats sums = {};
    for (int64_t i = 0; i < length; i += kLanes) sums += load(vector + i, length - i) * load(rows + i, length - i);
    out[row] = sum(sums);
  }
}

void transpose(const float* in, int64_t in_stride, int64_t rows, int64_t columns, float* out, int64_t out_stride) {
  const Ints low = (lane_numbers() >> 1) + (lane_numbers() & 1) * kLanes, high = low + kLanes / 2;
  for (int64_t i = 0; i < rows; i += kLanes) {
    for (int64_t j = 0; j < columns; j += kLanes) {
      Floats square[kLanes], next[kLanes];
      AB_UNROLLED for (int r = 0; r < kLanes; ++r) {
        square[r] = i + r < rows ? load(in + (i + r) * in_stride + j, columns - j) : Floats{};
      }
      // Interleaving the two halves, once for each bit of a lane's number, transposes the square.
      AB_UNROLLED for (int round = 0; round < std::countr_zero(unsigned(kLanes)); ++round) {
        AB_UNROLLED for (int r = 0; r < kLanes; ++r) {
          next[r] = shuffle(square[r / 2], square[r / 2 + kLanes / 2], r % 2 ? high : low);
        }
        AB_UNROLLED for (int r = 0; r < kLanes; ++r) square[r] = next[r];
      }
      AB_UNROLLED for (int c = 0; c < kLanes; ++c) {
        if (j + c < columns) store(out + (j + c) * out_stride + i, square[c], rows - i);
      }
    }
  }
}
