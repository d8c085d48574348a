#include "core/programs/kernels/matrix.h"

#include <ATen/Parallel.h>

namespace ab::programs::kernels {
namespace {

// A block of rows and a stretch of a panel are to stay in the second-level cache together.
constexpr int64_t kMostStretchDepth = 1024, kBlockFloats = 128 << 10, kLeastBlockRows = 120, kMostBlockRows = 240;

// Blocks are whole tiles.
constexpr int64_t kTileRows = 6;

// As few as fit in the cache, or more if the threads would otherwise get unequal shares.
int64_t count_blocks(int64_t tiles, int64_t row_length, int64_t panels) {
  int64_t blocks = divide_up(tiles, std::clamp(kBlockFloats / row_length, kLeastBlockRows, kMostBlockRows) / kTileRows);
  const int64_t threads = at::in_parallel_region() ? 1 : at::get_num_threads();
  // Given enough rows, each thread keeps to its own from layer to layer, and finds them in its cache.
  if (tiles >= 12 * threads) return round_up(blocks, threads);
  while (round_up(blocks * panels, threads) * 9 > blocks * panels * 10 && tiles >= 2 * (blocks + 1)) ++blocks;
  return blocks;
}

// Some consecutive rows of a panel, and the runs that meet them.
struct Stretch {
  int64_t start;
  size_t first_run, run_count;
};

struct Stretches {
  c10::SmallVector<simd::Run, 16> runs;
  c10::SmallVector<Stretch, 16> all;

  Stretches(std::span<const simd::Run> whole_runs, int64_t depth) {
    const int64_t length = divide_up(depth, divide_up(depth, kMostStretchDepth));
    int64_t done = 0;
    for (simd::Run run : whole_runs) {
      while (run.length > 0) {
        if (done % length == 0) all.push_back({done, runs.size(), 0});
        const int64_t taken = std::min(run.length, length - done % length);
        runs.push_back({run.offset, taken});
        ++all.back().run_count;
        run = {run.offset + taken, run.length - taken};
        done += taken;
      }
    }
  }
};

}  // namespace

int64_t PackedMatrix::size(int64_t columns, int64_t depth) {
  // Whole cache lines, so that the next matrix is aligned too.
  return round_up(round_up(columns, simd::routines().lanes) * (depth + 1), 16);
}

PackedMatrix::PackedMatrix(const at::Tensor& weight, const at::Tensor& bias, at::Tensor memory)
    : columns_(weight.size(0)), depth_(weight.size(1)), memory_(std::move(memory)) {
  const simd::Routines& simd = simd::routines();
  const at::Tensor source = with_dense_rows(weight.resolve_neg());
  float* const packed = memory_.mutable_data_ptr<float>();
  in_parallel(divide_up(columns_, simd.panel_width), depth_ * simd.panel_width * 8, [&](int64_t begin, int64_t end) {
    for (int64_t column = begin * simd.panel_width; begin < end; ++begin, column += simd.panel_width) {
      const int64_t count = std::min<int64_t>(simd.panel_width, columns_ - column), width = round_up(count, simd.lanes);
      if (count < width) std::fill_n(packed + column * depth_, width * depth_, 0.f);
      simd.transpose(source.const_data_ptr<float>() + column * source.stride(0), source.stride(0), count, depth_,
                     packed + column * depth_, width);
    }
  });
  if (!bias.defined()) return;
  const int64_t width = round_up(columns_, simd.lanes);
  memory_.narrow(0, width * depth_, width).zero_().narrow(0, 0, columns_).copy_(bias);
  bias_ = packed + width * depth_;
}

at::Tensor PackedMatrix::unpacked() const {
  const simd::Routines& simd = simd::routines();
  at::Tensor weight = memory_.new_empty({columns_, depth_});
  for (int64_t column = 0; column < columns_; column += simd.panel_width) {
    const int64_t count = std::min<int64_t>(simd.panel_width, columns_ - column);
    simd.transpose(memory_.const_data_ptr<float>() + column * depth_, round_up(count, simd.lanes), depth_, count,
                   weight.mutable_data_ptr<float>() + column * depth_, depth_);
  }
  return weight;
}

void PackedMatrix::multiply(const Rows& rows) const {
  if (rows.count == 0) return;
  const simd::Routines& simd = simd::routines();
  const Stretches stretches(rows.runs, depth_);
  const int64_t panels = divide_up(columns_, simd.panel_width), tiles = divide_up(rows.count, kTileRows);
  const int64_t blocks = count_blocks(tiles, rows.runs[0].length, panels);
  const float* const packed = memory_.const_data_ptr<float>();

  // A task is one panel for one block of rows.
  const auto run_tasks = [&](int64_t begin, int64_t end) {
    const float* starts[kMostBlockRows];
    for (int64_t task = begin; task < end; ++task) {
      const int64_t number = task / panels, column = task % panels * simd.panel_width;
      const int64_t row = tiles * number / blocks * kTileRows;
      const std::span block(starts, std::min(tiles * (number + 1) / blocks * kTileRows, rows.count) - row);
      if (task == begin || column == 0) rows.locate(row, block);
      const int columns = std::min<int64_t>(simd.panel_width, columns_ - column);
      const int64_t width = round_up(columns, simd.lanes), place = row * columns_ + column;
      const float* const panel = packed + column * depth_;
      for (const Stretch& stretch : stretches.all) {
        simd::Product product{block,
                              {&stretches.runs[stretch.first_run], stretch.run_count},
                              panel + stretch.start * width,
                              width,
                              columns,
                              rows.out + place,
                              columns_};
        product.accumulates = stretch.start > 0;
        if (&stretch != &stretches.all.back()) {
          product.next_panel = panel + (&stretch + 1)->start * width;
        } else {
          // After the last panel come the first again, or else the next layer's weights.
          const bool starts_over = column + columns == columns_ && task + 1 < end;
          product.next_panel = starts_over ? packed : panel + depth_ * width;
          product.bias = bias_ ? bias_ + column : nullptr;
          product.residual = rows.residual ? rows.residual + place : nullptr;
          product.activation = rows.activation;
        }
        simd.multiply(product);
      }
    }
  };
  // Fetching a weight takes about as long as multiplying eight rows by it.
  in_parallel(blocks * panels, (rows.count / blocks + 8) * depth_ * simd.panel_width / 4, run_tasks);
}

}  // namespace ab::programs::kernels
