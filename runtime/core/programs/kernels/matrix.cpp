#include "core/programs/kernels/matrix.h"

namespace ab::programs::kernels {
namespace {

// A block of rows and a stretch of a panel are to stay in the second-level cache together.
constexpr int64_t kMostStretchDepth = 1024, kBlockFloats = 128 << 10, kLeastBlockRows = 120, kMostBlockRows = 240;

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

void PackedMatrix::multiply(const Rows& rows) const {
  if (rows.count == 0) return;
  const simd::Routines& simd = simd::routines();
  const Stretches stretches(rows.runs, depth_);
  const int64_t fitting = std::clamp(kBlockFloats / rows.runs[0].length, kLeastBlockRows, kMostBlockRows);
  const int64_t panels = divide_up(columns_, simd.panel_width);
  const int64_t block_rows = std::min(round_up(divide_up(rows.count, divide_up(rows.count, fitting)), 6), rows.count);
  const float* const packed = memory_.const_data_ptr<float>();

  // A task is one panel for one block of rows.
  const auto run_tasks = [&](int64_t begin, int64_t end) {
    const float* starts[kMostBlockRows];
    for (int64_t task = begin; task < end; ++task) {
      const int64_t row = task / panels * block_rows, column = task % panels * simd.panel_width;
      const std::span block(starts, std::min(block_rows, rows.count - row));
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
  in_parallel(divide_up(rows.count, block_rows) * panels, (block_rows + 8) * depth_ * simd.panel_width / 4, run_tasks);
}

}  // namespace ab::programs::kernels
