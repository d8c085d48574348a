/* The mistakes of careless.c, made with events and graphs. */
#include "check.h"

int main(void) {
  ab_event freed, forgotten;
  ab_graph abandoned;
  ab_stream side;
  int capturing;
  OK(ab_event_new(&freed, AB_EVENT_DEFAULT));
  ab_event_free(freed);
  OK(ab_event_new(&forgotten, AB_EVENT_DEFAULT));
  FAILS(ab_event_record(freed, NULL), AB_ERROR_VALUE, "use after free: argument 'event' is a freed event");
  ab_event_free(freed);
  ab_graph_free((ab_graph)forgotten);

  /* The ledger remembers a freed graph, but its capture must still end. */
  OK(ab_stream_from_pool(&side, -1, 0));
  OK(ab_stream_set_current(side));
  OK(ab_graph_new(&abandoned));
  CHECK(ab_live_handles() == 3);
  OK(ab_graph_capture_begin(abandoned, 0, AB_GRAPH_CAPTURE_GLOBAL));
  ab_graph_free(abandoned);
  OK(ab_stream_is_capturing(&capturing, side));
  CHECK(!capturing);
  FAILS(ab_graph_replay(abandoned), AB_ERROR_VALUE, "use after free: argument 'graph' is a freed graph");
  ab_graph_free(abandoned);
  ab_stream_free(side);
  CHECK(ab_live_handles() == 1);
  return 0;
}
