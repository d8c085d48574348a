/* Assertions for the C tests. */
#include <atenbind.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(condition) check(condition, #condition, __LINE__)
#define OK(call) succeeds(call, __LINE__)
#define FAILS(call, kind, words) fails(call, kind, words, __LINE__)

static inline void check(int holds, const char* what, int line) {
  if (holds) return;
  fprintf(stderr, "line %d: %s\n", line, what);
  exit(1);
}

static inline void succeeds(ab_error* error, int line) { check(!error, ab_error_message(error), line); }

static inline void fails(ab_error* error, ab_error_kind kind, const char* words, int line) {
  check(error != NULL, "expected an error", line);
  const char* message = ab_error_message(error);
  check(ab_error_get_kind(error) == kind && strstr(message, words) && !strstr(message, "frame #"), message, line);
  ab_error_free(error);
}

static inline ab_tensor vector_on(ab_device device, const float* values, int64_t count) {
  ab_tensor made;
  OK(ab_tensor_from_data(&made, values, count * sizeof *values, &count, 1, AB_FLOAT32, device));
  return made;
}

/* Frees the tensor. */
static inline int holds(ab_tensor tensor, const float* expected, size_t count) {
  float values[16];
  OK(ab_tensor_copy_data(tensor, values, count * sizeof *values));
  ab_tensor_free(tensor);
  return memcmp(values, expected, count * sizeof *values) == 0;
}
