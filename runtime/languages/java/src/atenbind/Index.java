package atenbind;

import java.util.ArrayList;
import java.util.List;

/** The slices and markers that {@link Tensor#get} takes beside whole numbers, booleans and tensors. */
public final class Index {
  /** Python's <code>:</code>. */
  public static final Index ALL = from(0);
  /** Python's <code>None</code>. */
  public static final Index NEW_AXIS = new Index(Raw.AB_INDEX_NEW_AXIS, 0, 0, 0);
  /** Python's <code>...</code>. */
  public static final Index ELLIPSIS = new Index(Raw.AB_INDEX_ELLIPSIS, 0, 0, 0);

  private final long[] numbers;

  private Index(long... numbers) { this.numbers = numbers; }

  /** Python's <code>start:stop</code>. */
  public static Index range(long start, long stop) { return new Index(Raw.AB_INDEX_SLICE, start, stop, 1); }

  /** Python's <code>start:</code>. */
  public static Index from(long start) { return range(start, Long.MAX_VALUE); }

  /** Python's <code>:stop</code>. */
  public static Index until(long stop) { return range(0, stop); }

  /** This slice, with only each step-th element. */
  public Index step(long step) {
    if (numbers[0] != Raw.AB_INDEX_SLICE) {
      throw TorchException.of(ErrorKind.TYPE, "Index.step", "only a slice has a step");
    }
    return new Index(numbers[0], numbers[1], numbers[2], step);
  }

  record Encoded(long[] numbers, List<Tensor> tensors) {}

  static Encoded encode(String operator, Object[] indices) {
    var encoded = new Encoded(new long[4 * indices.length], new ArrayList<>());
    for (int position = 0; position < indices.length; position++) {
      Object given = indices[position];
      Index index;
      if (given instanceof Index own) {
        index = own;
      } else if (given instanceof Integer || given instanceof Long) {
        index = new Index(Raw.AB_INDEX_INTEGER, ((Number) given).longValue(), 0, 0);
      } else if (given instanceof Boolean flag) {
        index = new Index(Raw.AB_INDEX_BOOLEAN, flag ? 1 : 0, 0, 0);
      } else if (given instanceof Tensor tensor) {
        index = new Index(Raw.AB_INDEX_TENSOR, 0, 0, 0);
        encoded.tensors.add(tensor);
      } else {
        String type = given == null ? "null" : "a " + given.getClass().getSimpleName();
        throw TorchException.of(ErrorKind.TYPE, operator, "index " + position + " is " + type + ", which cannot index");
      }
      System.arraycopy(index.numbers, 0, encoded.numbers, 4 * position, 4);
    }
    return encoded;
  }
}
