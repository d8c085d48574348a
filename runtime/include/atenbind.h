/* The whole C API: the runtime, the simulated device and one stub for each operator. */
#ifndef ATENBIND_H
#define ATENBIND_H

#include <atenbind_core.h>
#include <atenbind_npu.h>
#include <atenbind_ops.h>

#endif
