package atenbind;

/** The hand-written part of {@link Graph}. */
public abstract sealed class GraphBase extends Handle permits Graph {
  GraphBase(long address, Symbol free) { super(address, free); }

  /** Captures what is issued on the current stream, so it belongs inside {@link Torch#withStream}. */
  public Mode capture() { return capture(0, GraphCaptureMode.GLOBAL); }

  /** Captures into a pool. A pool of 0 makes a new one. */
  public Mode capture(long pool, GraphCaptureMode mode) {
    var graph = (Graph) this;
    return new Mode(() -> {
      graph.captureBegin(pool, mode);
      return graph::captureEnd;
    });
  }
}
