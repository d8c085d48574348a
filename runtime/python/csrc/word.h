/* The packed form of a call: one word for the function's address, then one for each of its C parameters.
 *
 * function.c fills the words, and the generated glue, which cffi wraps, passes them on and leaves what the function
 * returned in the first. Users' generated folders include this file, so it can only be added to. */
#pragma once

#include <stdint.h>

typedef union {
  void* pointer;
  int64_t wide;
  int narrow;
  double real;
} Word;
