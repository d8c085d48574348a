/* The runtime API from C: scopes, closures, values, indexing, printing, devices and settings. */
#include <pthread.h>

#include "check.h"

static const float kValues[] = {1, 2, 3, 4, 5, 6};

static ab_tensor vector(int64_t count) { return vector_on(AB_CPU, kValues, count); }

static void a_scope_frees_all_but_what_is_kept(void) {
  ab_scope outer, inner;
  ab_tensor before = vector(2), kept, sum, same;
  ab_value value;
  OK(ab_scope_begin(&outer));
  OK(ab_scope_begin(&inner));
  for (int i = 0; i < 100; ++i) OK(ab_aten_add_tensor(&sum, before, before, NULL));
  ab_tensor_free(sum);
  OK(ab_aten_neg_(&same, before));
  OK(ab_aten_neg(&kept, before));
  OK(ab_value_from_tensor(&value, kept));
  OK(ab_scope_keep(inner, kept));
  FAILS(ab_scope_keep(inner, kept), AB_ERROR_VALUE, "has left it");
  ab_scope_free(inner);
  CHECK(ab_live_handles() == 2);
  OK(ab_scope_keep(outer, kept));
  ab_scope_free(outer);
  CHECK(holds(kept, kValues, 2) && holds(before, (float[]){-1, -2}, 2));
}

static int released;
static void release(void* context) { released += context != NULL; }

static void times_ten(void* context, ab_call call) {
  ab_tensor *gradients, result;
  int count;
  OK(ab_call_gradients(&gradients, &count, call));
  OK(ab_aten_mul_scalar(&result, gradients[0], AB_INT_ARG(10)));
  OK(*(int*)context ? ab_call_fail(call, AB_ERROR_INDEX, "not today", 42) : ab_call_set_results(call, &result, 1));
  ab_tensor_free(result);
  ab_tensor_free(gradients[0]);
  ab_list_free(gradients);
  ab_call_free(call);
}

static void a_closure_is_a_backward_or_a_hook_and_its_error_comes_back(void) {
  int fail = 0, count;
  int64_t hook;
  ab_scope scope;
  ab_closure closure;
  ab_tensor plain, *linked, gradient;
  OK(ab_scope_begin(&scope));
  ab_tensor x = vector(1);
  OK(ab_aten_neg(&plain, x));
  OK(ab_tensor_set_requires_grad(x, 1));
  OK(ab_closure_new(&closure, times_ten, &fail, release));
  OK(ab_autograd_function(&linked, &count, &x, 1, &plain, 1, closure, NULL, 0, NULL, 0, NULL, 0));
  OK(ab_tensor_register_hook(&hook, x, closure));
  OK(ab_tensor_backward(linked[0], NULL, 1, 0));
  OK(ab_tensor_remove_hook(x, hook));
  OK(ab_tensor_backward(linked[0], NULL, 1, 0));
  OK(ab_tensor_grad(&gradient, x));
  CHECK(holds(gradient, (float[]){110}, 1));
  fail = 1;
  ab_error* error = ab_tensor_backward(linked[0], NULL, 0, 0);
  CHECK(ab_error_token(error) == 42 && released == 0);
  FAILS(error, AB_ERROR_INDEX, "not today");
  ab_list_free(linked);
  ab_scope_free(scope);
  CHECK(released == 1);
}

static void count_warning(void* context, ab_call call) {
  char* message;
  OK(ab_call_message(&message, call));
  *(int*)context += strstr(message, "was resized") != NULL;
  ab_list_free(message);
  ab_call_free(call);
}

static void* warn(void* unused) {
  ab_tensor x = vector(2), out = vector(3);
  OK(ab_aten_neg_out(NULL, out, x));
  ab_tensor_free(x);
  ab_tensor_free(out);
  return unused;
}

static void warnings_of_any_thread_reach_the_handler(void) {
  int warnings = 0;
  ab_closure handler;
  pthread_t thread;
  OK(ab_closure_new(&handler, count_warning, &warnings, NULL));
  OK(ab_set_warning_handler(handler));
  ab_closure_free(handler);
  warn(NULL);
  CHECK(pthread_create(&thread, NULL, warn, NULL) == 0 && pthread_join(thread, NULL) == 0 && warnings == 2);
  OK(ab_set_warning_handler(NULL));
}

static void* set_threads(void* count) {
  OK(ab_set_num_threads(*(int*)count));
  return NULL;
}

static void the_thread_count_reaches_a_thread_that_has_already_worked(void) {
  for (int count = 3; count > 0; --count) {
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, set_threads, &count) == 0 && pthread_join(thread, NULL) == 0);
    int here;
    OK(ab_get_num_threads(&here));
    CHECK(here == count);
  }
}

static void a_failed_resize_leaves_the_shape(void) {
  ab_tensor x = vector(2);
  FAILS(ab_aten_resize_(NULL, x, (int64_t[]){(int64_t)1 << 45}, 1, AB_NONE), AB_ERROR_OUT_OF_MEMORY, "resize_");
  FAILS(ab_aten_ones_out(NULL, x, (int64_t[]){(int64_t)1 << 45}, 1), AB_ERROR_OUT_OF_MEMORY, "ones");
  OK(ab_aten_neg_(NULL, x));
  CHECK(holds(x, (float[]){-1, -2}, 2));
}

static void indexing_and_printing(ab_device device) {
  ab_tensor flat = vector_on(device, kValues, 6), x, row;
  char* text;
  OK(ab_aten_view(&x, flat, (int64_t[]){2, 3}, 2));
  OK(ab_tensor_get_item(&row, x, AB_INDICES(AB_AT(1), AB_FROM(1)), NULL, 0));
  OK(ab_tensor_set_item(x, AB_INDICES(AB_AT(0), AB_SLICE(0, 3, 2)), NULL, 0, row));
  OK(ab_tensor_fill_item(x, AB_INDICES(AB_ELLIPSIS, AB_AT(-1)), NULL, 0, AB_FLOAT_ARG(0.5)));
  FAILS(ab_tensor_get_item(NULL, x, AB_INDICES(AB_AT(2)), NULL, 0), AB_ERROR_INDEX, "index 2");
  OK(ab_tensor_to_string(&text, row));
  CHECK(strstr(text, "tensor([5.0000, 0.5000], shape=[2], dtype=float32, device=") == text);
  ab_list_free(text);
  ab_tensor_free(row);
  ab_tensor_free(x);
  CHECK(holds(flat, (float[]){5, 2, 0.5, 4, 5, 0.5}, 6));
}

static void devices_answer_for_themselves(void) {
  int count, available;
  ab_device accelerator;
  OK(ab_device_accelerator(&accelerator));
  OK(ab_device_synchronize(accelerator));
  OK(ab_device_count(&count, AB_CUDA));
  OK(ab_device_is_available(&available, AB_CUDA));
  CHECK(available == (count > 0) && available == (accelerator == AB_CUDA));
  if (!available) FAILS(ab_device_synchronize(AB_CUDA), AB_ERROR_UNAVAILABLE, "there is no cuda");
  OK(ab_device_count(&count, AB_NPU));
  OK(ab_device_is_available(&available, AB_NPU + 1 + count));
  CHECK(count > 0 && !available);
}

static void train_save_and_load(const char* path) {
  ab_scope scope;
  ab_optimizer optimizer;
  ab_value weights, loaded, item;
  ab_tensor loss, back;
  OK(ab_scope_begin(&scope));
  ab_tensor w = vector(2);
  OK(ab_tensor_set_requires_grad(w, 1));
  OK(ab_optimizer_sgd(&optimizer, &w, 1, 0.25, 0, 0, 0, 0, 0));
  OK(ab_aten_dot(&loss, w, w));
  OK(ab_tensor_backward(loss, NULL, 0, 0));
  OK(ab_optimizer_step(optimizer));
  OK(ab_value_from_tensors(&weights, (const char*[]){"w"}, 1, &w, 1));
  OK(ab_weights_save(path, weights, NULL, 0, 1));
  OK(ab_weights_load(&loaded, path, AB_CPU));
  FAILS(ab_value_get(&item, loaded, "v"), AB_ERROR_INDEX, "no key 'v'");
  OK(ab_value_get(&item, loaded, "w"));
  FAILS(ab_value_as_int(NULL, item), AB_ERROR_TYPE, "a tensor, not a whole number");
  OK(ab_value_as_tensor(&back, item));
  CHECK(holds(back, (float[]){0.5, 1}, 2));
  ab_scope_free(scope);
}

int main(void) {
  a_scope_frees_all_but_what_is_kept();
  a_closure_is_a_backward_or_a_hook_and_its_error_comes_back();
  a_failed_resize_leaves_the_shape();
  warnings_of_any_thread_reach_the_handler();
  the_thread_count_reaches_a_thread_that_has_already_worked();
  indexing_and_printing(AB_CPU);
  indexing_and_printing(AB_NPU);
  devices_answer_for_themselves();
  train_save_and_load("weights.pt");
  train_save_and_load("weights.safetensors");
  CHECK(ab_live_handles() == 0);
  return 0;
}
