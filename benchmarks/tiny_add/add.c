#include <atenbind.h>
#include <stdio.h>
#include <time.h>

enum { CALLS = 1000 };

static double nanoseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1e9 + now.tv_nsec;
}

int main(void) {
  const float values[] = {1, 2, 3, 4};
  ab_tensor x, sum;
  if (ab_tensor_from_data(&x, values, sizeof values, (int64_t[]){4}, 1, AB_FLOAT32, AB_CPU)) return 1;
  for (char line[16]; fgets(line, sizeof line, stdin);) {
    const double start = nanoseconds();
    for (int i = 0; i < CALLS; ++i) {
      if (ab_aten_add_tensor(&sum, x, x, NULL)) return 1;
      ab_tensor_free(sum);
    }
    printf("%f\n", (nanoseconds() - start) / CALLS);
    fflush(stdout);
  }
  return 0;
}
