package atenbind;

import java.util.ArrayList;

/**
 * Closes the handles that its thread makes while it is open, such as the temporaries of one step. Scopes nest.
 *
 * <pre>
 * try (var scope = new Scope()) {
 *   return scope.keep(x.linear(w, b).relu());
 * }</pre>
 */
public final class Scope implements AutoCloseable {
  private final Caller caller = Caller.current();
  private final Scope outer = caller.scope;
  private final ArrayList<Handle> handles = new ArrayList<>();
  private int pruneAt = 1024;

  /** Opens a scope on the calling thread, which must also be the one to close it. */
  public Scope() { caller.scope = this; }

  void add(Handle handle) {
    if (handles.size() >= pruneAt) {
      handles.removeIf(held -> held.scope != this || !held.cell.isOpen());
      pruneAt = Math.max(pruneAt, 2 * handles.size());
    }
    handle.scope = this;
    handles.add(handle);
  }

  /** Lets the handle outlive this scope. It passes to the scope around this one, or else to the caller. */
  public <T extends Handle> T keep(T handle) {
    requireOwner();
    if (handle != null && encloses(handle.scope)) {
      handle.scope = null;
      if (outer != null) {
        outer.add(handle);
      }
    }
    return handle;
  }

  /** Keeps each of the handles. */
  public <T extends Iterable<? extends Handle>> T keepAll(T handles) {
    handles.forEach(this::keep);
    return handles;
  }

  private boolean encloses(Scope scope) { return scope == this || scope != null && encloses(scope.outer); }

  private void requireOwner() {
    if (Caller.current() != caller) {
      throw new WrongThreadException("a Scope belongs to the thread that opened it");
    }
  }

  /** Closes the handles that were not kept, and any scope that is still open inside this one. */
  @Override
  public void close() {
    requireOwner();
    while (encloses(caller.scope)) {
      Scope closing = caller.scope;
      caller.scope = closing.outer;
      for (Handle handle : closing.handles) {
        if (handle.scope == closing) {
          handle.close();
        }
      }
      closing.handles.clear();
    }
  }
}
