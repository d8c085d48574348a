package atenbind;

/** Owns something in the library. It is freed by {@link #close}, by its {@link Scope}, or else by the collector. */
public abstract class Handle implements AutoCloseable {
  final Cell cell;
  Scope scope;

  Handle(long address, Symbol free) {
    Caller caller = Caller.current();
    cell = new Cell(this, address, free, caller.chain);
    if (caller.scope != null) {
      caller.scope.add(this);
    }
    Collector.pace();
  }

  /** Lends the handle to {@link Raw}, or gives 0 if it is closed. Follow its use with Reference.reachabilityFence. */
  public final long address() { return cell.isOpen() ? cell.address : 0; }

  /** Frees the handle as soon as no call is using it. Any thread may close it, and closing it again does nothing. */
  @Override
  public final void close() {
    cell.close();
  }
}
