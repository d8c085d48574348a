/* Trains a small language model on one thread, alone or as a rank. Prints its last loss and the seconds of its fastest
 * step, as step.py does for the same model in Python torch. */
#define _POSIX_C_SOURCE 199309L
#include <atenbind.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { WORDS = 256, WIDTH = 64, HEADS = 4, LAYERS = 2, BATCH = 4, LENGTH = 32, STEPS = 200 };

static void check(ab_error* error) {
  if (!error) return;
  fprintf(stderr, "%s\n", ab_error_message(error));
  exit(1);
}

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec + time.tv_nsec / 1e9;
}

static ab_tensor random_words(void) {
  ab_tensor words;
  check(ab_aten_randint(&words, WORDS, (const int64_t[]){BATCH, LENGTH}, 2, AB_INT64, AB_NONE, AB_CPU, 0, 1));
  return words;
}

int main(void) {
  check(ab_set_num_threads(1));
  check(ab_manual_seed(0));
  ab_layer embed, blocks[LAYERS], norm, encoder, head, model;
  check(ab_layer_embedding(&embed, WORDS, WIDTH, 0, 1, 0, 1, 2, 0, 0));
  for (int i = 0; i < LAYERS; ++i) {
    check(ab_layer_transformer_encoder_layer(&blocks[i], WIDTH, HEADS, 4 * WIDTH, 0, "gelu", 1e-5, 1, 1, 1));
  }
  check(ab_layer_layer_norm(&norm, (const int64_t[]){WIDTH}, 1, 1e-5, 1, 1));
  check(ab_layer_transformer_encoder(&encoder, blocks, LAYERS, norm));
  check(ab_layer_linear(&head, WIDTH, WORDS, 1));
  check(ab_layer_sequential(&model, (const ab_layer[]){embed, encoder, head}, 3, NULL, AB_NONE));

  ab_tensor *parameters, words = random_words(), targets;
  int count;
  ab_optimizer optimizer;
  check(ab_layer_parameters(&parameters, &count, model));
  check(ab_optimizer_adamw(&optimizer, parameters, count, 1e-4, 0.9, 0.999, 1e-8, 0.01, 0, 0));
  check(ab_aten_flatten_using_ints(&targets, random_words(), 0, 1));

  ab_process_group group = NULL;
  if (getenv("WORLD_SIZE")) {
    check(ab_process_group_new(&group, "gloo", 60, 0, 1, 0, 1, NULL, 0, 1));
    check(ab_data_parallel_new(NULL, group, parameters, count, 25));
  }

  double fastest = 1e9;
  float last = 0;
  for (int step = 0; step < STEPS; ++step) {
    const double start = now();
    ab_scope scope;
    ab_tensor x, loss;
    check(ab_scope_begin(&scope));
    check(ab_layer_forward(&x, embed, words));
    check(ab_layer_encode(&x, encoder, x, NULL, NULL, 1));
    check(ab_layer_forward(&x, head, x));
    check(ab_aten_flatten_using_ints(&x, x, 0, 1));
    check(ab_aten_cross_entropy_loss(&loss, x, targets, NULL, AB_REDUCTION_MEAN, -100, 0));
    check(ab_optimizer_zero_grad(optimizer, 1));
    check(ab_tensor_backward(loss, NULL, 0, 0));
    check(ab_optimizer_step(optimizer));
    check(ab_tensor_copy_data(loss, &last, sizeof last));
    ab_scope_free(scope);
    const double taken = now() - start;
    if (taken < fastest) fastest = taken;
  }
  printf("%f %.9f\n", last, fastest);
  if (group) check(ab_process_group_destroy(group));
  return 0;
}
