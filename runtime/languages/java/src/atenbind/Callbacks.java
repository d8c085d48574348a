package atenbind;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.ValueLayout;
import java.lang.invoke.MethodHandles;
import java.util.Arrays;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;

// The calls from C into Java. An exception that escaped from one would end the process.
final class Callbacks {
  private static final AtomicLong LAST_TOKEN = new AtomicLong();
  private static final Map<Long, Consumer<Call>> BODIES = new ConcurrentHashMap<>();
  // What closures have thrown, on its way through the library.
  // One that libtorch dropped reaches no caller, so only the latest are kept.
  private static final int KEPT_FAILURES = 256;
  private static final AtomicLong LAST_FAILURE = new AtomicLong();
  private static final Map<Long, Throwable> FAILURES = new ConcurrentHashMap<>();

  // Apart, so that a program with no closure does not link them.
  private static final class Stubs {
    static final long ENTER = stub(Callbacks.class, "enter", 2);
    static final long RELEASE = stub(Callbacks.class, "release", 1);
  }

  private Callbacks() {}

  // A C function that calls a static method of that many longs.
  @SuppressWarnings("restricted")
  static long stub(Class<?> owner, String name, int count) {
    var layouts = new MemoryLayout[count];
    Arrays.fill(layouts, ValueLayout.JAVA_LONG);
    var descriptor = FunctionDescriptor.ofVoid(layouts);
    try {
      var method = MethodHandles.lookup().findStatic(owner, name, descriptor.toMethodType());
      return Linker.nativeLinker().upcallStub(method, descriptor, Arena.global()).address();
    } catch (ReflectiveOperationException impossible) {
      throw new AssertionError(impossible);
    }
  }

  static Closure newClosure(Consumer<Call> body) {
    try (var frame = new Frame("ab_closure_new", 8)) {
      long token = LAST_TOKEN.incrementAndGet();
      BODIES.put(token, body);
      Frame.check(Raw.ab_closure_new(frame.room, Stubs.ENTER, token, Stubs.RELEASE));
      return Closure.fromAddress(Memory.getLong(frame.room));
    }
  }

  static void enter(long context, long address) {
    try (Call call = Call.fromAddress(address)) {
      try {
        BODIES.get(context).accept(call);
      } catch (Throwable failure) {
        long token = LAST_FAILURE.incrementAndGet();
        FAILURES.remove(token - KEPT_FAILURES);
        FAILURES.put(token, failure);
        call.fail(ErrorKind.RUNTIME, failure.toString().replace('\0', ' '), token);
      }
    } catch (TorchException closedByItsBody) {
      // There is then no call left to report to.
    }
  }

  static void release(long context) { BODIES.remove(context); }

  // Throws what a closure threw, if the token is one of ours.
  static void resume(long token) {
    Throwable failure = FAILURES.remove(token);
    if (failure != null) {
      throw rethrow(failure);
    }
  }

  // Throws a checked exception as it is too, since a Kotlin function may have thrown one.
  @SuppressWarnings("unchecked")
  static <T extends Throwable> RuntimeException rethrow(Throwable failure) throws T {
    throw (T) failure;
  }
}
