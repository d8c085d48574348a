/* Calls mylib::scale from C. The argument is the shared object that registers it. */
#include <atenbind.h>
#include <stdio.h>
#include <stdlib.h>

static void check(ab_error* error) {
  if (!error) return;
  fprintf(stderr, "%s\n", ab_error_message(error));
  ab_error_free(error);
  exit(1);
}

int main(int argc, char** argv) {
  float values[] = {1, 2, 3};
  const int64_t shape[] = {3};
  ab_device cpu;
  ab_tensor input, output;
  if (argc != 2) return fprintf(stderr, "usage: %s libmylib.so\n", argv[0]), 2;

  check(ab_load_library(argv[1]));
  check(ab_device_parse(&cpu, "cpu"));
  check(ab_tensor_from_data(&input, values, sizeof values, shape, 1, AB_FLOAT32, cpu));
  check(ab_mylib_scale(&output, input, 10.0, NULL));
  check(ab_tensor_copy_data(output, values, sizeof values));
  printf("from C: %g %g %g\n", values[0], values[1], values[2]);

  ab_tensor_free(output);
  ab_tensor_free(input);
  return 0;
}
