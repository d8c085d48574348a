#include <atenbind.h>
#include <stdio.h>
#include <stdlib.h>

static void check(ab_error* error) {
  if (!error) return;
  fprintf(stderr, "%s\n", ab_error_message(error));
  exit(EXIT_FAILURE);
}

static void show(const char* label, ab_tensor tensor) {
  char* text;
  check(ab_tensor_to_string(&text, tensor));
  printf("%s\n%s\n", label, text);
  ab_list_free(text);
}

int main(void) {
  ab_scope scope; /* A handle scope frees every handle made while it is open. */
  check(ab_scope_begin(&scope));

  /* AB_NPU runs the same on the simulated device. */
  const float values[] = {1, 2, 3, 4};
  ab_tensor x, square, total, gradient;
  check(ab_tensor_from_data(&x, values, sizeof values, (int64_t[]){2, 2}, 2, AB_FLOAT32, AB_CPU));
  check(ab_tensor_set_requires_grad(x, 1));

  check(ab_aten_matmul(&square, x, x));
  show("x @ x", square);

  check(ab_aten_sum(&total, square, AB_NONE));
  check(ab_tensor_backward(total, NULL, 0, 0));
  check(ab_tensor_grad(&gradient, x));
  show("the gradient of its sum", gradient);

  ab_scope_free(scope);
  return EXIT_SUCCESS;
}
