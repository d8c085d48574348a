// Functions of whole rows.

// Replaces the lanes that lie past the row's end.
inline Floats within(Floats v, int64_t left, float outside) {
  return left >= kLanes ? v : lane_numbers() < int(left) ? v : all(outside);
}

// In every lane.
inline Floats largest(Floats v) {
  AB_UNROLLED for (int step = kLanes / 2; step > 0; step /= 2) v = at_least(v, shuffle(v, v, lane_numbers() ^ step));
  return v;
}

[[gnu::flatten]] float exponentiate(float* row, int64_t count, float scale, const float* mask) {
  Floats most = all(-kInfinity);
  for (int64_t i = 0; i < count; i += kLanes) {
    Floats x = load(row + i, count - i) * scale;
    if (mask) x += load(mask + i, count - i);
    store(row + i, x, count - i);
    most = at_least(most, within(x, count - i, -kInfinity));
  }
  most = largest(most);
  // A row that is wholly masked sums to zero.
  most = most == -kInfinity ? Floats{} : most;
  Floats sums = {};
  for (int64_t i = 0; i < count; i += kLanes) {
    const Floats e = decay(within(load(row + i, count - i), count - i, -kInfinity) - most);
    store(row + i, e, count - i);
    sums += e;
  }
  return sum(sums);
}

void normalize(const float* in, float* out, int64_t count, bool is_centred, float epsilon, const float* weight,
               const float* bias) {
  Floats sums = {}, squares = {};
  // Differences from one element keep their digits where the mean is far from zero.
  const float origin = is_centred ? in[0] : 0;
  for (int64_t i = 0; is_centred && i < count; i += kLanes)
    sums += within(load(in + i, count - i) - origin, count - i, 0);
  const float mean = origin + sum(sums) / count;
  for (int64_t i = 0; i < count; i += kLanes) {
    const Floats x = within(load(in + i, count - i) - mean, count - i, 0);
    squares += x * x;
  }
  const Floats factor = 1 / root(all(sum(squares) / count + epsilon));
  for (int64_t i = 0; i < count; i += kLanes) {
    Floats x = (load(in + i, count - i) - mean) * factor;
    if (weight) x *= load(weight + i, count - i);
    if (bias) x += load(bias + i, count - i);
    store(out + i, x, count - i);
  }
}

void rotate(const float* in, const float* cos, const float* sin, float* out, int64_t half) {
  for (int64_t i = 0, j = half; i < half; i += kLanes, j += kLanes) {
    const int64_t left = half - i;
    const Floats x = load(in + i, left), y = load(in + j, left);
    store(out + i, x * load(cos + i, left) - y * load(sin + i, left), left);
    store(out + j, y * load(cos + j, left) + x * load(sin + j, left), left);
  }
}
