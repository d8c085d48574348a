package atenbind;

import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Supplier;

/** The hand-written part of {@link Torch}: files, modes, recording and custom functions. */
public abstract sealed class TorchBase permits Torch {
  TorchBase() {}

  /** Frees every handle that can no longer be reached, and returns when that is done. */
  public static void collect() { Collector.collect(); }

  /** Every tensor of a safetensors file, a sharded model's index, a file of torch.save, an .ot or an .npz. */
  public static Map<String, Tensor> load(String path, Device device) {
    try (Value contents = Torch.weightsLoad(path, device)) {
      return contents.weights();
    }
  }

  /** As {@link #load}, from the bytes of a file. */
  public static Map<String, Tensor> loadBytes(byte[] data, Device device) {
    try (Value contents = Torch.weightsLoadBytes(data, device)) {
      return contents.weights();
    }
  }

  /** Writes the format that the suffix names: .safetensors, .npz, or .pt for torch.load. */
  public static void save(Map<String, Tensor> weights, String path) {
    try (Value contents = Value.fromWeights(weights)) {
      Torch.weightsSave(path, contents);
    }
  }

  /** The bytes that {@link #save} would write to a file with this suffix. */
  public static byte[] saveBytes(Map<String, Tensor> weights, String suffix) {
    try (Value contents = Value.fromWeights(weights); Tensor saved = Torch.weightsSaveBytes(contents, suffix)) {
      return saved.toBytes();
    }
  }

  /** Changes nothing, but lets a virtual thread call the functions that set a thread's state. */
  public static Mode onOneThread() {
    return new Mode(() -> () -> {});
  }

  /** Autograd off. */
  public static Mode noGrad() { return withGradEnabled(false); }

  /** Autograd on or off. */
  public static Mode withGradEnabled(boolean enabled) {
    return new Mode(() -> {
      boolean before = Torch.gradEnabled();
      Torch.setGradEnabled(enabled);
      return () -> Torch.setGradEnabled(before);
    });
  }

  /** Inference mode. */
  public static Mode inferenceMode() {
    return new Mode(() -> {
      boolean wasEnabled = Torch.inferenceEnabled();
      boolean hadGrad = Torch.gradEnabled();
      Torch.setInferenceEnabled(true);
      return () -> {
        Torch.setInferenceEnabled(wasEnabled);
        Torch.setGradEnabled(hadGrad);
      };
    });
  }

  /** Operators on this type of device run in dtype where that is safe. */
  public static Mode autocast(Device device, Dtype dtype) { return withAutocast(device, true, dtype); }

  /** Autocast off for this type of device. */
  public static Mode noAutocast(Device device) { return withAutocast(device, false, null); }

  private static Mode withAutocast(Device device, boolean enabled, Dtype dtype) {
    return new Mode(() -> {
      var before = Torch.autocastGet(device);
      Torch.autocastSet(device, enabled, dtype);
      return () -> Torch.autocastSet(device, before.first(), before.second());
    });
  }

  /** The device is the one that its type means when given no index. */
  public static Mode withCurrentDevice(Device device) {
    return new Mode(() -> {
      Device before = device.current();
      device.setCurrent();
      return before::setCurrent;
    });
  }

  /** The stream and its device are the current ones. */
  public static Mode withStream(Stream stream) {
    return new Mode(() -> {
      Device device = stream.device();
      Stream before = device.currentStream();
      stream.setCurrent();
      Mode.Exit leaveDevice = withCurrentDevice(device).enter();
      return () -> {
        try (before; leaveDevice) {
          before.setCurrent();
        }
      };
    });
  }

  /** Allocations on the npu with this index, or on the current one for -1, come from a private pool. */
  public static Mode withPool(long pool, int device) {
    return new Mode(() -> {
      Npu.poolBegin(pool, device);
      return () -> Npu.poolEnd(pool, device);
    });
  }

  /**
   * A function of the inputs with a derivative of your own. forward runs with autograd off, adds what backward needs to
   * the list that it is given, and returns the outputs.
   */
  public static List<Tensor> customFunction(
      Collection<Tensor> inputs, Function<List<Tensor>, List<Tensor>> forward, CustomBackward backward) {
    var saved = new ArrayList<Tensor>();
    return Torch.autogradFunction(inputs, noGrad().call(() -> forward.apply(saved)), backward, saved);
  }

  /**
   * Runs the body once, and gives the operators that it called as a program of the inputs. Other tensors that they use
   * become its weights, which recordName names. Reading a value is an error.
   */
  public static Program record(Collection<Tensor> inputs, Supplier<List<Tensor>> body) {
    return recording(() -> Torch.recordBegin(inputs, false)).call(() -> Torch.recordEnd(body.get()));
  }

  /** As {@link #record}, for a body that reads values. What follows from them is fixed in the program. */
  public static Program recordFrozen(Collection<Tensor> inputs, Supplier<List<Tensor>> body) {
    return recording(() -> Torch.recordBegin(inputs, true)).call(() -> Torch.recordEnd(body.get()));
  }

  /** As {@link #record}, with the nested inputs and results of {@link Program#call}. */
  public static Program recordCall(Value args, Value kwargs, boolean freezeReads, Supplier<Value> body) {
    return recording(() -> Torch.recordBeginCall(args, kwargs, freezeReads))
        .call(() -> Torch.recordEndCall(body.get()));
  }

  private static Mode recording(Runnable begin) {
    return new Mode(() -> {
      begin.run();
      return Torch::recordCancel;
    });
  }
}
