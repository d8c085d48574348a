// The one way from OCaml to the library's functions.
#pragma once

#include <stdint.h>

typedef union {
  void* pointer;
  int32_t int32;
  int64_t int64;
  double real;
} atenbind_slot;

// Calls the function that has this key with the slots from 1 on, and leaves what it returns in slot 0.
void atenbind_dispatch(int64_t key, atenbind_slot* slots);

// What a callback on this thread must do to run OCaml code. It cannot on a thread that OCaml does not know, nor inside
// a finaliser. The variable is weak so that packages share it: a call through one may lead to a callback of another.
enum runtime_lock { LOCK_FORBIDDEN, LOCK_HELD, LOCK_RELEASED };
__attribute__((weak)) __thread enum runtime_lock ab_ocaml_runtime_lock;
