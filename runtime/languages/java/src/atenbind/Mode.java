package atenbind;

import java.util.concurrent.FutureTask;
import java.util.function.Supplier;

/**
 * A setting of the calling thread, such as {@link Torch#noGrad}, which holds for the length of a function or a block.
 *
 * <p>The library keeps these by the system's thread. So a virtual thread stays on its carrier during {@link #run} and
 * {@link #call}, and cannot use {@link #enter} outside them. A mode does not reach the threads that its body starts.
 */
public final class Mode {
  /** Ends a mode. */
  public interface Exit extends AutoCloseable {
    @Override void close();
  }

  // Apart, so that a program with no virtual thread does not link it.
  private static final class Pinning {
    static final long STUB = Callbacks.stub(Mode.class, "runPinned", 0);
    static final ThreadLocal<Runnable> BODY = new ThreadLocal<>();
  }

  private final Supplier<Exit> begin;

  Mode(Supplier<Exit> begin) { this.begin = begin; }

  /** Begins the mode, for try-with-resources. */
  public Exit enter() {
    Thread owner = Thread.currentThread();
    Exit[] pending = {begin.get()};
    return () -> {
      if (Thread.currentThread() != owner) {
        throw new WrongThreadException("a Mode must end on the thread that entered it");
      }
      Exit exit = pending[0];
      pending[0] = () -> {};
      exit.close();
    };
  }

  /** Runs the body in this mode. */
  public void run(Runnable body) {
    call(() -> {
      body.run();
      return null;
    });
  }

  /** Runs the body in this mode, and gives its result. */
  public <T> T call(Supplier<T> body) {
    if (mayChangeThreads()) {
      return pinned(() -> call(body));
    }
    try (Exit _ = begin.get()) {
      return body.get();
    }
  }

  static void requireThread(String operator) {
    if (mayChangeThreads()) {
      throw TorchException.of(ErrorKind.RUNTIME, operator,
          "a virtual thread may change its carrier, whose state this sets: use a Mode's run or call, such as those of "
              + "Torch.onOneThread()");
    }
  }

  private static boolean mayChangeThreads() { return Thread.currentThread().isVirtual() && !Caller.current().isPinned; }

  // A virtual thread cannot leave its carrier while it has a native frame, so the body is called by way of C.
  private static <T> T pinned(Supplier<T> body) {
    var task = new FutureTask<T>(() -> {
      Caller caller = Caller.current();
      caller.isPinned = true;
      // The carrier goes on to run other threads, which must not inherit what the body sets.
      try (ThreadState before = ThreadState.save(); Exit _ = before::restore) {
        return body.get();
      } finally {
        caller.isPinned = false;
      }
    });
    Pinning.BODY.set(task);
    Downcalls.L0.call(new Symbol(Pinning.STUB));
    Pinning.BODY.remove();
    if (task.state() == FutureTask.State.FAILED) {
      throw Callbacks.rethrow(task.exceptionNow());
    }
    return task.resultNow();
  }

  static void runPinned() { Pinning.BODY.get().run(); }
}
