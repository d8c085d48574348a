/* What the author of a frontend gets wrong, for ATENBIND_DEBUG_HANDLES to find. */
#include "check.h"

int main(void) {
  ab_tensor freed = vector_on(AB_CPU, (float[]){1}, 1);
  ab_tensor_free(freed);
  /* Without the ledger, this one would take the freed one's address. */
  ab_tensor forgotten = vector_on(AB_CPU, (float[]){1, 2, 3}, 3);
  FAILS(ab_aten_add_tensor(NULL, forgotten, freed, NULL), AB_ERROR_VALUE, "use after free: argument 'other'");
  ab_tensor_free(freed);
  FAILS(ab_aten_relu(NULL, (ab_tensor)&freed), AB_ERROR_VALUE, "'self' is not a handle");
  ab_generator_free((ab_generator)forgotten);
  return 0;
}
