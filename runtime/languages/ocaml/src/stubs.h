// What the C files of this library share.
#pragma once

#include <atenbind.h>
#include <caml/custom.h>
#include <caml/mlvalues.h>
#include <caml/signals.h>
#include <stdatomic.h>
#include <stdbool.h>

#include "../raw/dispatch.h"

// The contents of a handle's custom block. The collector moves the block, so only a thread that holds its runtime lock
// may touch it, but those of several domains may do so at once.
struct held {
  void* _Atomic handle;
  // The calls that use the handle, in units of USER, and the bit FREED.
  _Atomic unsigned state;
  int kind;
};

enum { FREED = 1, USER = 2 };
enum { TENSOR_KIND = 0 };

#define Held_val(block) ((struct held*)Data_custom_val(block))

// Until a second domain starts, the runtime lock keeps threads apart, and a state needs no atomic instruction.
extern atomic_bool atenbind_has_domains;

// These two return the state as it was.
static inline unsigned add_to_state(struct held* held, int change) {
  if (atenbind_has_domains) return atomic_fetch_add(&held->state, change);
  const unsigned before = held->state;
  atomic_store_explicit(&held->state, before + change, memory_order_relaxed);
  return before;
}

static inline unsigned mark_freed(struct held* held) {
  return atenbind_has_domains ? atomic_fetch_or(&held->state, FREED) : add_to_state(held, ~held->state & FREED);
}

value atenbind_adopt(int kind, void* handle);
value atenbind_adopt_call(ab_call call);
void atenbind_finalise(value block);

// Raises the exception for the error, and frees that.
_Noreturn void atenbind_raise(ab_error* error);

// The variant that runs no signal handler, whose exception would skip what the caller has left to do.
static inline void release_lock(void) {
  ab_ocaml_runtime_lock = LOCK_RELEASED;
  caml_enter_blocking_section_no_pending();
}

static inline void acquire_lock(void) {
  caml_leave_blocking_section();
  ab_ocaml_runtime_lock = LOCK_HELD;
}
