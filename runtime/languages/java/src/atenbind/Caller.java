package atenbind;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

// What each Java thread, virtual or not, has to itself.
final class Caller {
  private static final ThreadLocal<Caller> CURRENT = new ThreadLocal<>();

  // A stack for the arguments and results of calls, which nest through callbacks.
  private final MemorySegment stack = Arena.ofAuto().allocate(1024, 8);
  final long end = stack.address() + stack.byteSize();
  long top = stack.address();

  final Cell.Chain chain = Cell.chainFor(Thread.currentThread());
  Scope scope;
  boolean isPinned;

  static Caller current() {
    Caller caller = CURRENT.get();
    if (caller == null) {
      CURRENT.set(caller = new Caller());
    }
    return caller;
  }
}
