package atenbind;

import static java.lang.foreign.MemorySegment.ofArray;

import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.function.Function;

/** The hand-written part of {@link Tensor}: data and indexing. All data is in row-major order, and is copied. */
public abstract sealed class TensorBase extends Handle permits Tensor {
  // The longest array that every JVM can make.
  private static final long LONGEST = Integer.MAX_VALUE - 8;

  TensorBase(long address, Symbol free) { super(address, free); }

  /** A float32 vector on the CPU. */
  public static Tensor of(float[] values) { return of(values, values.length); }

  /** A float64 vector on the CPU. */
  public static Tensor of(double[] values) { return of(values, values.length); }

  /** An int32 vector on the CPU. */
  public static Tensor of(int[] values) { return of(values, values.length); }

  /** An int64 vector on the CPU. */
  public static Tensor of(long[] values) { return of(values, values.length); }

  /** A bool vector on the CPU. */
  public static Tensor of(boolean[] values) { return of(values, values.length); }

  /** A float32 tensor on the CPU. */
  public static Tensor of(float[] values, long... shape) { return of(ofArray(values), shape, Dtype.FLOAT32); }

  /** A float64 tensor on the CPU. */
  public static Tensor of(double[] values, long... shape) { return of(ofArray(values), shape, Dtype.FLOAT64); }

  /** An int32 tensor on the CPU. */
  public static Tensor of(int[] values, long... shape) { return of(ofArray(values), shape, Dtype.INT32); }

  /** An int64 tensor on the CPU. */
  public static Tensor of(long[] values, long... shape) { return of(ofArray(values), shape, Dtype.INT64); }

  /** A bool tensor on the CPU. */
  public static Tensor of(boolean[] values, long... shape) {
    var bytes = new byte[values.length];
    for (int index = 0; index < bytes.length; index++) {
      bytes[index] = (byte) (values[index] ? 1 : 0);
    }
    return of(ofArray(bytes), shape, Dtype.BOOL);
  }

  /** A tensor of any dtype on the CPU. MemorySegment.ofArray and ofBuffer give the data of an array or a buffer. */
  public static Tensor of(MemorySegment data, long[] shape, Dtype dtype) { return of(data, shape, dtype, Device.CPU); }

  /** A tensor of any dtype on a device. */
  public static Tensor of(MemorySegment data, long[] shape, Dtype dtype, Device device) {
    try (var frame = new Frame("ab_tensor_from_data", 8)) {
      Frame.check(Raw.ab_tensor_from_data(frame.room, frame.copy(data), data.byteSize(), frame.array(shape),
          frame.length(), Frame.code(dtype), Frame.code(device)));
      return Tensor.fromAddress(Memory.getLong(frame.room));
    }
  }

  /** The values of a float32 tensor. */
  public float[] toFloatArray() { return toArray(Dtype.FLOAT32, data -> data.toArray(ValueLayout.JAVA_FLOAT)); }

  /** The values of a float64 tensor. */
  public double[] toDoubleArray() { return toArray(Dtype.FLOAT64, data -> data.toArray(ValueLayout.JAVA_DOUBLE)); }

  /** The values of an int32 tensor. */
  public int[] toIntArray() { return toArray(Dtype.INT32, data -> data.toArray(ValueLayout.JAVA_INT)); }

  /** The values of an int64 tensor. */
  public long[] toLongArray() { return toArray(Dtype.INT64, data -> data.toArray(ValueLayout.JAVA_LONG)); }

  /** The values of a bool tensor. */
  public boolean[] toBooleanArray() {
    byte[] bytes = toArray(Dtype.BOOL, data -> data.toArray(ValueLayout.JAVA_BYTE));
    var flags = new boolean[bytes.length];
    for (int index = 0; index < flags.length; index++) {
      flags[index] = bytes[index] != 0;
    }
    return flags;
  }

  /** The data, whatever the dtype. */
  public byte[] toBytes() { return copyOut(LONGEST, data -> data.toArray(ValueLayout.JAVA_BYTE)); }

  /** Copies the data to the start of the destination, whatever the dtype and however long it is. */
  public void copyTo(MemorySegment destination) { copyOut(destination.byteSize(), destination::copyFrom); }

  private <T> T toArray(Dtype wanted, Function<MemorySegment, T> read) {
    if (self().dtype() != wanted) {
      throw TorchException.of(
          ErrorKind.TYPE, "Tensor.toArray", "the tensor holds " + self().dtype() + ", not " + wanted);
    }
    return copyOut(LONGEST * wanted.size(), read);
  }

  private <T> T copyOut(long mostBytes, Function<MemorySegment, T> read) {
    long nbytes = self().nbytes();
    if (nbytes < 0 || nbytes > mostBytes) {
      throw TorchException.of(ErrorKind.OUT_OF_MEMORY, "ab_tensor_copy_data",
          "the tensor has " + Long.toUnsignedString(nbytes) + " bytes, but the destination can hold " + mostBytes);
    }
    try (var frame = new Frame("ab_tensor_copy_data", nbytes)) {
      Frame.check(Raw.ab_tensor_copy_data(frame.lend("self", this), frame.room, nbytes));
      return read.apply(Memory.ALL.asSlice(frame.room, nbytes));
    }
  }

  /** The size of each dimension. */
  public long[] shape() { return perDimension("ab_tensor_shape", Raw.ab_tensor_shape); }

  /** The step of each dimension, in elements. */
  public long[] strides() { return perDimension("ab_tensor_strides", Raw.ab_tensor_strides); }

  private long[] perDimension(String operator, Symbol read) {
    int ndim = self().ndim();
    try (var frame = new Frame(operator, 8L * ndim)) {
      Frame.check(Downcalls.L3.call(read, frame.lend("self", this), frame.room, ndim));
      return Memory.ALL.asSlice(frame.room, 8L * ndim).toArray(ValueLayout.JAVA_LONG);
    }
  }

  /**
   * Reads by index: Python's <code>x[0, 1:]</code> is <code>x.get(0, Index.from(1))</code>. Each index is an int, a
   * long, an {@link Index}, a boolean, or a tensor of positions or a mask. Only the last two make a copy.
   */
  public Tensor get(Object... indices) {
    var encoded = Index.encode("Tensor.get", indices);
    return self().getItem(encoded.numbers(), encoded.tensors());
  }

  /** Python's <code>x[indices] = value</code>. */
  public void assign(Tensor value, Object... indices) {
    var encoded = Index.encode("Tensor.assign", indices);
    self().setItem(encoded.numbers(), encoded.tensors(), value);
  }

  /** Python's <code>x[indices] = value</code> for a number. */
  public void assign(Number value, Object... indices) {
    var encoded = Index.encode("Tensor.assign", indices);
    self().fillItem(encoded.numbers(), encoded.tensors(), value);
  }

  private Tensor self() { return (Tensor) this; }
}
