package atenbind;

import java.util.concurrent.locks.ReentrantLock;

// Java's collector sees only its own heap, so the growth of the library's memory is turned into collections here.
final class Collector {
  // Past the first growth, a collection is made if that keeps them under a fiftieth of the time. Past the second, plus
  // what survived the last one, it is made at any price. Both grow with the heap, which a collection must walk.
  private static final long SOME_GROWTH = 16 << 20;
  private static final long MUCH_GROWTH = 128 << 20;
  private static final long TIME_RATIO = 50;
  private static final ReentrantLock PACING = new ReentrantLock();

  private static long bytesAtStart;
  private static volatile long softLimit;
  private static volatile long hardLimit;
  private static volatile long affordableAt = System.nanoTime();

  private Collector() {}

  static void start() {
    bytesAtStart = Raw.ab_allocated_bytes(1);
    setLimits();
    Frame.check(Raw.ab_add_oom_hook(Callbacks.stub(Collector.class, "deviceIsFull", 1), 0));
  }

  static void pace() {
    Cell.closeQueued();
    long used = Raw.ab_allocated_bytes(0);
    if (used > softLimit && isDue(used) && PACING.tryLock()) {
      try {
        if (isDue(Raw.ab_allocated_bytes(0))) {
          collect();
        }
      } finally {
        PACING.unlock();
      }
    }
  }

  private static boolean isDue(long used) {
    return used > hardLimit || used > softLimit && System.nanoTime() - affordableAt > 0;
  }

  static void collect() {
    long start = System.nanoTime();
    System.gc();
    affordableAt = start + TIME_RATIO * (System.nanoTime() - start);
    Cell.closeCleared();
    setLimits();
  }

  private static void setLimits() {
    long surviving = Raw.ab_allocated_bytes(1);
    long base = surviving + Runtime.getRuntime().totalMemory() - Runtime.getRuntime().freeMemory();
    softLimit = base + SOME_GROWTH;
    hardLimit = base + MUCH_GROWTH + Math.max(surviving - bytesAtStart, 0);
  }

  static void deviceIsFull(long context) {
    try {
      collect();
    } catch (VirtualMachineError ignored) {
      // Nothing may be thrown into C, and the allocation goes on to report the shortage.
    }
  }
}
