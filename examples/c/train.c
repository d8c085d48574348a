/* Fits a small network to the sum of the sines of its inputs, on the simulated NPU.
 *
 *   cc train.c $(atenbind config --cflags --libs) -o train && ./train
 */
#include <atenbind.h>
#include <stdio.h>
#include <stdlib.h>

enum { SAMPLES = 64, INPUTS = 4, HIDDEN = 16, PARAMETERS = 4, STEPS = 200 };
static const double RATE = 0.05;

static void check(ab_error* error) {
  if (!error) return;
  fprintf(stderr, "%s\n", ab_error_message(error));
  ab_error_free(error);
  exit(EXIT_FAILURE);
}

static ab_tensor draw(double deviation, const int64_t* shape, int ndim) {
  ab_tensor result;
  check(ab_aten_normal_float_float(&result, 0, deviation, shape, ndim, NULL, AB_FLOAT32, AB_NONE, AB_NPU, 0, 1));
  return result;
}

static ab_tensor loss_of(const ab_tensor* parameters, ab_tensor x, ab_tensor y) {
  ab_tensor hidden, active, output, loss;
  check(ab_aten_linear(&hidden, x, parameters[0], parameters[1]));
  check(ab_aten_tanh(&active, hidden));
  check(ab_aten_linear(&output, active, parameters[2], parameters[3]));
  check(ab_aten_mse_loss(&loss, output, y, 1 /* mean */));
  ab_tensor_free(hidden);
  ab_tensor_free(active);
  ab_tensor_free(output);
  return loss;
}

static void descend(const ab_tensor* parameters) {
  ab_set_grad_enabled(0);
  for (int i = 0; i < PARAMETERS; ++i) {
    ab_tensor gradient;
    check(ab_tensor_grad(&gradient, parameters[i]));
    check(ab_aten_sub__tensor(NULL, parameters[i], gradient, AB_FLOAT_ARG(RATE)));
    check(ab_tensor_set_grad(parameters[i], NULL));
    ab_tensor_free(gradient);
  }
  ab_set_grad_enabled(1);
}

int main(void) {
  check(ab_manual_seed(42));
  ab_tensor x = draw(1, (int64_t[]){SAMPLES, INPUTS}, 2), sines, y;
  check(ab_aten_sin(&sines, x));
  check(ab_aten_sum_dim_intlist(&y, sines, (int64_t[]){1}, 1, 1 /* keepdim */, AB_NONE));

  const int64_t shapes[PARAMETERS][2] = {{HIDDEN, INPUTS}, {HIDDEN}, {1, HIDDEN}, {1}};
  ab_tensor parameters[PARAMETERS];
  for (int i = 0; i < PARAMETERS; ++i) {
    parameters[i] = draw(0.5, shapes[i], shapes[i][1] ? 2 : 1);
    check(ab_tensor_set_requires_grad(parameters[i], 1));
  }

  for (int step = 0; step <= STEPS; ++step) {
    ab_tensor loss = loss_of(parameters, x, y);
    if (step % 50 == 0) {
      ab_scalar value;
      check(ab_aten_item(&value, loss));
      printf("step %3d  loss %.6f\n", step, value.real);
    }
    check(ab_tensor_backward(loss, NULL, 0, 0));
    descend(parameters);
    ab_tensor_free(loss);
  }

  for (int i = 0; i < PARAMETERS; ++i) ab_tensor_free(parameters[i]);
  ab_tensor_free(x);
  ab_tensor_free(sines);
  ab_tensor_free(y);
  return EXIT_SUCCESS;
}
