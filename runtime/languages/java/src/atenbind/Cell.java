package atenbind;

import java.lang.ref.PhantomReference;
import java.lang.ref.ReferenceQueue;
import java.util.ArrayList;
import java.util.concurrent.atomic.AtomicIntegerFieldUpdater;

// The part of a handle that outlives it, to free it. Cleaner would do, but has one lock for all threads and no way to
// wait for its work.
final class Cell extends PhantomReference<Handle> {
  private static final int CLOSED = 1;
  private static final int ONE_CALL = 2;
  private static final AtomicIntegerFieldUpdater<Cell> STATE =
      AtomicIntegerFieldUpdater.newUpdater(Cell.class, "state");
  private static final ReferenceQueue<Handle> DROPPED = new ReferenceQueue<>();
  private static final Chain[] CHAINS = new Chain[32];

  static {
    for (int index = 0; index < CHAINS.length; index++) {
      CHAINS[index] = new Chain();
    }
  }

  // A linked list of the cells that are not yet freed, since the collector ignores a reference that nothing holds.
  static final class Chain {
    private Cell newest;
  }

  final long address;
  private final Symbol free;
  private final Chain chain;
  private Cell older;
  private Cell newer;
  private volatile int state;

  Cell(Handle handle, long address, Symbol free, Chain chain) {
    super(handle, DROPPED);
    this.address = address;
    this.free = free;
    this.chain = chain;
    synchronized (chain) {
      older = chain.newest;
      if (older != null) {
        older.newer = this;
      }
      chain.newest = this;
    }
  }

  static Chain chainFor(Thread thread) { return CHAINS[(int) (thread.threadId() % CHAINS.length)]; }

  boolean isOpen() { return (state & CLOSED) == 0; }

  boolean acquire() {
    for (int seen = state; (seen & CLOSED) == 0; seen = state) {
      if (STATE.compareAndSet(this, seen, seen + ONE_CALL)) {
        return true;
      }
    }
    return false;
  }

  void release() {
    if (STATE.addAndGet(this, -ONE_CALL) == CLOSED) {
      free();
    }
  }

  void close() {
    for (int seen = state; (seen & CLOSED) == 0; seen = state) {
      if (STATE.compareAndSet(this, seen, seen | CLOSED) && seen == 0) {
        free();
      }
    }
  }

  private void free() {
    synchronized (chain) {
      if (older != null) {
        older.newer = newer;
      }
      if (newer != null) {
        newer.older = older;
      } else {
        chain.newest = older;
      }
      older = newer = null;
    }
    Downcalls.L1.call(free, address);
  }

  static void closeQueued() {
    for (var dropped = DROPPED.poll(); dropped != null; dropped = DROPPED.poll()) {
      ((Cell) dropped).close();
    }
  }

  // A collection clears references at once, but another thread queues them later.
  static void closeCleared() {
    var cleared = new ArrayList<Cell>();
    for (Chain chain : CHAINS) {
      synchronized (chain) {
        for (Cell cell = chain.newest; cell != null; cell = cell.older) {
          if (cell.refersTo(null)) {
            cleared.add(cell);
          }
        }
      }
    }
    cleared.forEach(Cell::close);
  }
}
