// Runs the table of cases, or the scenario that the first argument names. Each line of output is JSON.

import atenbind.*;
import java.lang.reflect.Array;
import java.lang.reflect.Method;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.*;
import java.util.concurrent.*;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import java.util.stream.IntStream;

public class Main {
  interface Body {
    void run() throws Exception;
  }

  static String json(Object value) {
    return switch (value) {
      case null -> "null";
      case String text -> "{\"bytes\": " + json(unsigned(text.getBytes(StandardCharsets.UTF_8))) + "}";
      case Coded member -> json(member.toString().toLowerCase(Locale.ROOT));
      case Scalar number when number.kind() == Scalar.Kind.COMPLEX -> json(List.of(number.real(), number.imag()));
      case Tensor tensor ->
        "{\"shape\": " + json(tensor.shape()) + ", \"values\": "
            + json(tensor.dtype() == Dtype.FLOAT32 ? tensor.toFloatArray() : tensor.toLongArray()) + "}";
      case Collection<?> items -> items.stream().map(Main::json).toList().toString();
      case Record tuple ->
        json(Arrays.stream(tuple.getClass().getRecordComponents())
                .map(part -> read(part.getAccessor(), tuple))
                .toList());
      case Object array when array.getClass().isArray() ->
        json(IntStream.range(0, Array.getLength(array)).mapToObj(at -> Array.get(array, at)).toList());
      default -> value.toString();
    };
  }

  static List<Integer> unsigned(byte[] bytes) {
    return IntStream.range(0, bytes.length).mapToObj(at -> bytes[at] & 255).toList();
  }

  static Object read(Method accessor, Object owner) {
    try {
      return accessor.invoke(owner);
    } catch (ReflectiveOperationException failure) {
      throw new AssertionError(failure);
    }
  }

  static void show(Object value) { System.out.println(json(value)); }

  static void showFailure(Body body) throws Exception {
    try {
      body.run();
    } catch (TorchException failure) {
      System.out.println(
          "{\"error\": " + json(List.of(failure.getKind(), failure.getOperator(), failure.getMessage())) + "}");
    }
  }

  static void runCase(String name, Body body) throws Exception {
    System.out.println("{\"case\": \"" + name + "\"}");
    showFailure(body);
  }

  static Tensor vector(String device, float... values) { return on(device, Tensor.of(values)); }

  static Tensor on(String device, Tensor tensor) { return tensor.to(Device.parse(device)); }

  static Tensor mebibytes(long count, Device device) {
    return Tensor.empty(new long[] {count << 20}, new Options.FactoryLike().dtype(Dtype.UINT8).device(device));
  }

  // After a sleep a virtual thread goes on wherever a carrier is free.
  static void wander() { java.util.concurrent.locks.LockSupport.parkNanos(20_000); }

  static boolean afterWandering(Supplier<Boolean> condition) {
    wander();
    return condition.get();
  }

  static boolean keepsItsModes(long index) {
    Tensor x = vector("cpu", 1);
    Stream stream = Stream.fromPool();
    boolean holds = true;
    for (int round = 0; round < 50; round++) {
      holds &= Torch.noGrad().call(()
                                       -> Torch.withGradEnabled(true).call(() -> afterWandering(Torch::gradEnabled))
              && Torch.inferenceMode().call(() -> afterWandering(Torch::inferenceEnabled))
              && afterWandering(() -> !Torch.gradEnabled()));
      holds &= Torch.withStream(stream).call(() -> afterWandering(() -> Stream.current().id() == stream.id()));
      Torch.onOneThread().run(() -> Torch.setGradEnabled(false));
      holds &= afterWandering(() -> Torch.gradEnabled() && !Torch.inferenceEnabled() && Stream.current().id() == 0);
      try {
        x.maxDim(100 + index);
        holds = false;
      } catch (TorchException failure) {
        holds &= failure.getMessage().contains("" + (100 + index));
      }
    }
    return holds;
  }

  static <T> List<T> onThreads(ExecutorService threads, int count, java.util.function.IntFunction<T> body) {
    try (threads) {
      var started =
          IntStream.range(0, count).mapToObj(at -> CompletableFuture.supplyAsync(() -> body.apply(at), threads));
      return started.toList().stream().map(CompletableFuture::join).toList();
    }
  }

  static long mostAlive(int rounds, Runnable body) {
    Torch.collect();
    long most = 0;
    for (int round = 0; round < rounds; round++) {
      body.run();
      most = Math.max(most, Torch.liveHandles());
    }
    return most;
  }

  static void dropHiddenMemory() {
    Tensor x = vector("cpu", 1);
    Tensor weight = x.expand(1 << 20).clone().requiresGrad_();
    Program program = Torch.record(List.of(x), () -> List.of(weight.mul(x).log1p().sum()));
    Value args = Value.fromList(List.of(Value.fromTensor(x)));
    show(mostAlive(200, () -> program.run(List.of(x))));
    show(mostAlive(200, () -> program.call(args)));
    show(mostAlive(200, () -> {
      Tensor leaf = x.expand(1 << 20);
      leaf.setRequiresGrad(true);
      leaf.sum().backward();
    }));
  }

  // The warning comes while the operator has borrowed its arguments, which another thread then closes.
  static void closeDuringCall() {
    Tensor x = Tensor.of(new float[] {1, 2});
    Tensor out = Tensor.of(new float[] {0});
    Tensor result = out.retain();
    Torch.setWarningHandler(message -> {
      long before = Torch.liveHandles();
      CompletableFuture.runAsync(x::close).thenRunAsync(out::close).join();
      show(before - Torch.liveHandles());
    });
    long before = Torch.liveHandles();
    Ops.atenAddOut(x, x, out);
    show(before - Torch.liveHandles());
    show(result);
  }

  // Each tensor holds its own number, so a call that got a closed one's successor would show.
  static void closeAtAnyTime() {
    var current = new AtomicReference<>(Map.entry(0L, Tensor.of(new long[] {0})));
    var holds = onThreads(Executors.newCachedThreadPool(), 5, index -> {
      for (long number = 1; index == 4 && number <= 20_000; number++) {
        current.getAndSet(number == 20_000 ? null : Map.entry(number, Tensor.of(new long[] {number})))
            .getValue()
            .close();
      }
      boolean isRight = true;
      for (var seen = current.get(); seen != null; seen = current.get()) {
        try {
          isRight &= seen.getValue().toLong() == seen.getKey();
        } catch (TorchException failure) {
          isRight &= failure.getMessage().endsWith("closed");
        }
      }
      return isRight;
    });
    show(List.of(holds.subList(0, 4), Torch.liveHandles()));
  }

  static void nestScopes() throws Exception {
    Tensor x = Tensor.of(new float[] {1, 2});
    Tensor kept;
    Tensor dropped;
    try (var outer = new Scope()) {
      try (var inner = new Scope()) {
        dropped = inner.keep(x.plus(1).times(2));
        wander();
        kept = outer.keep(dropped.neg());
        for (int round = 0; round < 5000; round++) {
          x.neg().close();
        }
      }
      show(dropped);
      show(Torch.liveHandles());
    }
    show(Torch.liveHandles());
    show(kept.add(x));
    showFailure(dropped::neg);
  }

  public static void main(String[] arguments) throws Exception {
    switch (arguments[0]) {
      case "cases" -> {
        Torch.loadLibrary(arguments[1]);
        Cases.run();
      }
      case "features" -> Features.run(Device.parse(arguments[1]), arguments[2]);
      case "close" -> closeDuringCall();
      case "churn" -> closeAtAnyTime();
      case "hidden" -> dropHiddenMemory();
      case "scopes" -> nestScopes();
      case "garbage" -> show(mostAlive(2000, () -> mebibytes(4, Device.CPU)));
      case "threads" -> show(onThreads(Executors.newVirtualThreadPerTaskExecutor(), 8, Main::keepsItsModes));
      case "unpinned" -> {
        try (var threads = Executors.newVirtualThreadPerTaskExecutor()) {
          threads
              .submit(() -> {
                showFailure(() -> Torch.setGradEnabled(false));
                showFailure(Torch.noGrad()::enter);
                return null;
              })
              .get();
        }
        show(Torch.gradEnabled());
      }
      case "copy" -> {
        showFailure(vector("cpu", 1).expand(1L << 44)::toFloatArray);
        var bytes = java.lang.foreign.MemorySegment.ofArray(new byte[] {0, 2});
        boolean[] flags = Tensor.of(bytes, new long[] {2}, Dtype.UINT8).viewDtype(Dtype.BOOL).toBooleanArray();
        show(List.of(!flags[0], !flags[1], flags[1] == !flags[0]));
      }
      case "leaks" -> {
        try (Tensor x = Tensor.of(new float[] {1})) {
          for (int left = Integer.parseInt(arguments[1]); left > 0; left--) {
            Tensor sum = x.add(x);
            if (left % 100 != 0) {
              sum.close();
            }
            sum = null;
          }
          Torch.collect();
          show(Torch.liveHandles());
          show(Files.readString(Path.of("/proc/self/status")));
        }
      }
      case "full" -> {
        Npu.setMemoryCapacity(64 << 20);
        mostAlive(200, () -> mebibytes(8, Device.NPU));
        showFailure(() -> mebibytes(128, Device.NPU));
        show(mebibytes(8, Device.NPU).nbytes());
      }
      case "graph" -> {
        Tensor x = vector("npu", 1);
        Npu.synchronize();
        try (var _ = Torch.withStream(Stream.fromPool()).enter(); Graph graph = Graph.create()) {
          graph.capture().run(() -> x.mul_Scalar(2));
          for (int round = 0; round < 3; round++) {
            graph.replay();
          }
          show(x);
          showFailure(() -> Graph.create().capture().run(x::item));
        }
      }
      case "misuse" -> {
        Tensor x = vector("cpu", 1);
        Tensor closed = vector("cpu", 1);
        showFailure(() -> x.divTensorMode(x, "floor\ud800"));
        showFailure(() -> x.divTensorMode(x, "floor\0"));
        showFailure(x::toLongArray);
        closed.close();
        closed.close();
        showFailure(closed::clone);
        showFailure(() -> Ops.atenIndexTensor(x, List.of(closed)));
      }
      default -> {
        Tensor x = vector("npu", 1).requiresGrad_();
        Torch.setWarningHandler(Main::show);
        x.registerHook(gradient -> gradient);
        x.mul(x).backward();
      }
    }
  }
}
