/* Prints the best seconds per four-element add on the CPU and on the npu, from interleaved rounds.
 * Each operator on the npu asks for its location, as under a frontend that supplies one. */
#define _POSIX_C_SOURCE 199309L
#include <atenbind.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { CALLS = 500, ROUNDS = 600 };

static void check(ab_error* error) {
  if (!error) return;
  fprintf(stderr, "%s\n", ab_error_message(error));
  exit(1);
}

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

static void locate(void* context) {
  (void)context;
  check(ab_npu_set_location(__FILE__, __LINE__, __func__));
}

static double seconds_per_add(ab_tensor left, ab_tensor right) {
  const double start = now();
  for (int i = 0; i < CALLS; ++i) {
    ab_tensor sum;
    check(ab_aten_add_tensor(&sum, left, right, NULL));
    ab_tensor_free(sum);
  }
  return (now() - start) / CALLS;
}

int main(void) {
  const float values[] = {1, 2, 3, 4};
  const int64_t shape[] = {4};
  const ab_device devices[] = {AB_CPU, AB_NPU};
  ab_tensor operands[2][2];
  double best[] = {1, 1};
  check(ab_npu_set_locator(locate, NULL));
  for (int i = 0; i < 4; ++i) {
    check(ab_tensor_from_data(&operands[i / 2][i % 2], values, sizeof values, shape, 1, AB_FLOAT32, devices[i / 2]));
  }
  for (int i = 0; i < 2 * ROUNDS; ++i) {
    const double seconds = seconds_per_add(operands[i % 2][0], operands[i % 2][1]);
    if (seconds < best[i % 2]) best[i % 2] = seconds;
  }
  printf("%g %g\n", best[0], best[1]);
  return 0;
}
