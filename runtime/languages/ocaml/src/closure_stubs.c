#include <caml/alloc.h>
#include <caml/callback.h>
#include <caml/fail.h>
#include <caml/memory.h>
#include <stdio.h>
#include <stdlib.h>

#include "stubs.h"

struct context {
  value function;
  struct context* next;
};

/* The library lets go of a closure on any thread, or inside a finaliser, where its root cannot be removed. */
static struct context* _Atomic released;

static void release(void* pointer) {
  struct context* context = pointer;
  context->next = atomic_load(&released);
  while (!atomic_compare_exchange_weak(&released, &context->next, context)) continue;
}

value atenbind_forget_released(value unit) {
  for (struct context *context = atomic_exchange(&released, NULL), *next; context; context = next) {
    next = context->next;
    caml_remove_generational_global_root(&context->function);
    free(context);
  }
  return unit;
}

static void refuse(ab_call call) {
  char* warning = NULL;
  ab_error_free(ab_warning_handler_arguments(&warning, call));
  if (warning) {
    fprintf(stderr, "%s\n", warning);
  } else {
    ab_error_free(ab_call_fail(call, AB_ERROR_RUNTIME, "an OCaml function cannot run on this thread", 0));
  }
  ab_list_free(warning);
  ab_call_free(call);
}

static void report(ab_call call, value raised) {
  CAMLparam1(raised);
  const value* const send_back = caml_named_value("atenbind.fail.closure");
  const value sent = caml_callback_exn(*send_back, raised);
  if (Is_exception_result(sent)) {
    ab_error_free(ab_call_fail(call, AB_ERROR_RUNTIME, "an OCaml function raised an exception", 0));
  } else {
    ab_error_free(ab_call_fail(call, AB_ERROR_RUNTIME, String_val(Field(sent, 0)), Int64_val(Field(sent, 1))));
  }
  CAMLreturn0;
}

/* Exceptions are caught in C, since a signal handler can raise one before an OCaml function has entered its `try`. */
static void run(value function, ab_call call) {
  CAMLparam1(function);
  CAMLlocal1(block);
  block = atenbind_adopt_call(call);
  /* Pinned, in case the function frees it and then raises. */
  Held_val(block)->state = USER;
  const value outcome = caml_callback_exn(function, block);
  if (Is_exception_result(outcome)) report(call, Extract_exception(outcome));
  atomic_fetch_or(&Held_val(block)->state, FREED);
  if (atomic_fetch_sub(&Held_val(block)->state, USER) == USER + FREED) atenbind_finalise(block);
  CAMLreturn0;
}

static void enter(void* context, ab_call call) {
  const enum runtime_lock before = ab_ocaml_runtime_lock;
  if (before == LOCK_FORBIDDEN) {
    refuse(call);
    return;
  }
  if (before == LOCK_RELEASED) acquire_lock();
  run(((struct context*)context)->function, call);
  if (before == LOCK_RELEASED) release_lock();
}

value atenbind_closure_new(value function) {
  struct context* context = malloc(sizeof *context);
  if (!context) caml_raise_out_of_memory();
  context->function = function;
  caml_register_generational_global_root(&context->function);
  ab_closure closure;
  ab_error* error = ab_closure_new(&closure, enter, context, release);
  if (error) atenbind_raise(error);
  return caml_copy_nativeint((intnat)closure);
}
