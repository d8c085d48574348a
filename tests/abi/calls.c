/* Each kind of argument and result, and each kind of misuse, from plain C on both devices. */
#include <pthread.h>

#include "check.h"

static void values_and_defaults(ab_device device) {
  ab_tensor x = vector_on(device, (float[]){1, 2}, 2), y = vector_on(device, (float[]){10, 20}, 2), z;
  OK(ab_aten_add_tensor(&z, x, y, AB_INT_ARG(2)));
  CHECK(holds(z, (float[]){21, 42}, 2));
  OK(ab_aten_add_tensor(&z, x, y, NULL));
  CHECK(holds(z, (float[]){11, 22}, 2));
  OK(ab_aten_clamp(&z, y, NULL, AB_FLOAT_ARG(12.5)));
  CHECK(holds(z, (float[]){10, 12.5}, 2));
  OK(ab_aten_div_tensor_mode(&z, x, y, "floor"));
  CHECK(holds(z, (float[]){0, 0}, 2));
  OK(ab_aten_slice_tensor(&z, y, 0, 1, 0, 0, 1, 1));
  CHECK(holds(z, (float[]){20}, 1));
  OK(ab_aten_sum_dim_intlist(&z, y, NULL, AB_NONE, 0, AB_NONE));
  CHECK(holds(z, (float[]){30}, 1));
  /* The out tensor comes first, and comes back as a handle of its own. */
  OK(ab_aten_mul_out(&z, x, y, y));
  CHECK(z == x && holds(z, (float[]){100, 400}, 2));
  OK(ab_aten__foreach_add__scalarlist((ab_tensor[]){x, y}, 2, (ab_scalar[]){*AB_INT_ARG(1), *AB_FLOAT_ARG(0.5)}, 2));
  CHECK(holds(x, (float[]){101, 401}, 2) && holds(y, (float[]){10.5, 20.5}, 2));
}

static void results(ab_device device) {
  ab_tensor x = vector_on(device, (float[]){3, 9, 4, 1}, 4), pair[2], *list, image, pooled;
  int length, equal;
  int64_t number, shape[4];
  ab_scalar scalar;
  OK(ab_aten_topk(pair, x, 1, -1, 1, 1));
  OK(ab_aten_item(&scalar, pair[1]));
  CHECK(holds(pair[0], (float[]){9}, 1) && scalar.kind == AB_SCALAR_INT && scalar.integer == 1);
  ab_tensor_free(pair[1]);
  OK(ab_aten_split_tensor(&list, &length, x, 3, 0));
  CHECK(length == 2 && holds(list[0], (float[]){3, 9, 4}, 3) && holds(list[1], (float[]){1}, 1));
  ab_list_free(list);
  OK(ab_aten_size_int(&number, x, 0));
  OK(ab_aten_equal(&equal, x, x));
  CHECK(number == 4 && equal == 1);
  /* One element fills an int[2]. */
  OK(ab_aten_view(&image, x, (int64_t[]){1, 1, 2, 2}, 4));
  OK(ab_aten__adaptive_avg_pool2d(&pooled, image, (int64_t[]){1}, 1));
  OK(ab_tensor_shape(pooled, shape, 4));
  CHECK(shape[2] == 1 && shape[3] == 1 && holds(pooled, (float[]){4.25}, 1));
  OK(ab_tensor_strides(image, shape, 4));
  CHECK(shape[2] == 2 && ab_tensor_held_bytes(image) == 16);
  /* Discarded results. */
  OK(ab_aten_topk(NULL, x, 1, -1, 1, 1));
  OK(ab_aten_split_tensor(NULL, NULL, x, 1, 0));
  ab_tensor_free(image);
  ab_tensor_free(x);
}

static void gradients(ab_device device) {
  ab_tensor x = vector_on(device, (float[]){3}, 1), square, gradient;
  OK(ab_tensor_set_requires_grad(x, 1));
  OK(ab_tensor_grad(&gradient, x));
  CHECK(gradient == NULL);
  OK(ab_aten_mul_tensor(&square, x, x));
  OK(ab_tensor_backward(square, NULL, 0, 0));
  FAILS(ab_tensor_backward(square, NULL, 0, 0), AB_ERROR_RUNTIME, "second time");
  OK(ab_tensor_grad(&gradient, x));
  CHECK(holds(gradient, (float[]){6}, 1));
  ab_tensor_free(square);
  ab_tensor_free(x);
}

static void generators(ab_device device) {
  float drawn[2][3];
  for (int i = 0; i < 2; ++i) {
    ab_generator generator;
    ab_tensor values;
    OK(ab_generator_new(&generator, device, 42));
    OK(ab_aten_rand_generator(&values, (int64_t[]){3}, 1, generator, AB_NONE, AB_NONE, device, 0, 1));
    OK(ab_tensor_copy_data(values, drawn[i], sizeof drawn[i]));
    ab_tensor_free(values);
    ab_generator_free(generator);
  }
  CHECK(memcmp(drawn[0], drawn[1], sizeof drawn[0]) == 0 && drawn[0][0] != drawn[0][1]);
}

static void misuse(ab_device device) {
  ab_tensor x = vector_on(device, (float[]){1, 2}, 2), untouched = (ab_tensor)8, *z = &untouched, *list;
  float data[3] = {0};
  int64_t three = 3, dimensions[2];
  FAILS(ab_aten_relu(z, NULL), AB_ERROR_VALUE, "aten::relu: argument 'self' is NULL");
  FAILS(ab_aten_view(z, x, &three, -1), AB_ERROR_VALUE, "'size' has the negative length -1");
  FAILS(ab_aten_view(z, x, NULL, 1), AB_ERROR_VALUE, "'size' is NULL but has length 1");
  FAILS(ab_aten_view(z, x, &three, 1), AB_ERROR_RUNTIME, "shape '[3]' is invalid");
  FAILS(ab_aten_cat(z, (ab_tensor[]){x, NULL}, 2, 0), AB_ERROR_VALUE, "element 1 of argument 'tensors'");
  FAILS(ab_aten_sum(z, x, 999), AB_ERROR_VALUE, "'dtype' is 999");
  FAILS(ab_aten_add_tensor(z, x, x, &(ab_scalar){77, 0, 0, 0}), AB_ERROR_VALUE, "'alpha' has kind 77");
  FAILS(ab_aten_select_int(z, x, 0, 2), AB_ERROR_INDEX, "out of range");
  FAILS(ab_aten_split_tensor(&list, NULL, x, 1, 0), AB_ERROR_VALUE, "length");
  FAILS(ab_tensor_from_data(z, data, 8, &three, 1, AB_FLOAT32, device), AB_ERROR_VALUE, "has 12 bytes");
  FAILS(ab_tensor_from_data(z, NULL, 12, &three, 1, AB_FLOAT32, device), AB_ERROR_VALUE, "'data' is NULL");
  FAILS(ab_tensor_from_data(z, data, 12, (int64_t[]){-3}, 1, AB_FLOAT32, device), AB_ERROR_VALUE, "negative");
  FAILS(ab_tensor_from_data(z, data, 0, (int64_t[]){1LL << 62}, 1, AB_FLOAT32, device), AB_ERROR_VALUE, "too large");
  FAILS(ab_tensor_from_data(z, data, 12, &three, 1, AB_FLOAT32, 9999), AB_ERROR_VALUE, "not a device");
  FAILS(ab_tensor_copy_data(x, data, sizeof data), AB_ERROR_VALUE, "has 8 bytes");
  FAILS(ab_tensor_shape(x, dimensions, 2), AB_ERROR_VALUE, "has 1 dimensions");
  CHECK(untouched == (ab_tensor)8);
  ab_tensor_free(x);
}

static void devices(void) {
  ab_device device;
  char* name;
  OK(ab_device_parse(&device, "npu:1"));
  OK(ab_device_to_string(&name, device));
  CHECK(device == AB_NPU + 2 && strcmp(name, "npu:1") == 0);
  ab_list_free(name);
  const char* wrong[] = {"", "gpu", "npu:", "npu:-1", "npu:1x", "npu:999", "cpu:1"};
  for (size_t i = 0; i < sizeof wrong / sizeof *wrong; ++i) {
    FAILS(ab_device_parse(&device, wrong[i]), AB_ERROR_VALUE, "not a device");
  }
  ab_tensor host = vector_on(AB_CPU, (float[]){1, 2}, 2), there = vector_on(AB_NPU, (float[]){1, 2}, 2);
  FAILS(ab_aten_add_tensor(NULL, host, there, NULL), AB_ERROR_RUNTIME, "same device");
  ab_tensor_free(host);
  ab_tensor_free(there);
}

static void dlpack(void) {
  for (int versioned = 0; versioned < 2; ++versioned) {
    ab_tensor x = vector_on(AB_CPU, (float[]){1, 2}, 2), shared;
    void* managed;
    OK(ab_tensor_to_dlpack(&managed, x, versioned));
    OK(ab_tensor_from_dlpack(&shared, managed, versioned));
    OK(ab_aten_neg_(NULL, x));
    ab_tensor_free(x);
    CHECK(holds(shared, (float[]){-1, -2}, 2));
  }
}

static void* resume(void* state) {
  CHECK(ab_grad_enabled() && !ab_inference_enabled());
  OK(ab_thread_state_restore(state));
  CHECK(!ab_grad_enabled() && ab_inference_enabled());
  return NULL;
}

static void a_task_moves_to_another_thread(void) {
  ab_thread_state state;
  pthread_t thread;
  ab_set_inference_enabled(1);
  OK(ab_thread_state_save(&state));
  ab_set_inference_enabled(0);
  CHECK(pthread_create(&thread, NULL, resume, state) == 0 && pthread_join(thread, NULL) == 0 && ab_grad_enabled());
  ab_thread_state_free(state);
}

int main(void) {
  CHECK(ab_abi_version() == AB_ABI_VERSION);
  /* The CPU first: the npu must come up after a backward pass too. */
  const ab_device both[] = {AB_CPU, AB_NPU};
  for (int i = 0; i < 2; ++i) {
    values_and_defaults(both[i]);
    results(both[i]);
    gradients(both[i]);
    generators(both[i]);
    misuse(both[i]);
  }
  devices();
  dlpack();
  a_task_moves_to_another_thread();
  CHECK(ab_live_handles() == 0);
  return 0;
}
