package atenbind;

import static atenbind.Memory.ALL;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.ref.Reference;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.Collection;
import java.util.function.Consumer;

// Holds what C borrows for the length of one call. Each conversion gives an address, which is 0 for null.
final class Frame implements AutoCloseable {
  private final Caller caller = Caller.current();
  private final long mark = caller.top;
  private final String operator;
  private Cell first;
  private Cell second;
  private Cell[] more;
  private int moreCount;
  private Arena overflow;
  private int length;

  // Where the results go.
  final long room;

  Frame(String operator, long resultBytes) {
    this.operator = operator;
    room = allocate(resultBytes);
  }

  long allocate(long bytes) {
    long start = caller.top;
    if (bytes <= caller.end - start) {
      caller.top = start + (bytes + 7 & -8);
      return start;
    }
    if (overflow == null) {
      overflow = Arena.ofConfined();
    }
    return overflow.allocate(bytes, 8).address();
  }

  // Keeps the handle from being freed until the call ends, whichever thread closes it meanwhile.
  long lend(String argument, Handle handle) {
    if (handle == null) {
      return 0;
    }
    Cell cell = handle.cell;
    if (!cell.acquire()) {
      throw refusal(argument, "is closed");
    }
    Reference.reachabilityFence(handle);
    if (first == null) {
      first = cell;
    } else if (second == null) {
      second = cell;
    } else {
      if (more == null || moreCount == more.length) {
        more = more == null ? new Cell[4] : Arrays.copyOf(more, 2 * moreCount);
      }
      more[moreCount++] = cell;
    }
    return cell.address;
  }

  long closure(Consumer<Call> body) {
    try (Closure closure = body == null ? null : Closure.of(body)) {
      return lend("closure", closure);
    }
  }

  long text(String argument, String text) {
    if (text == null) {
      return 0;
    }
    if (text.indexOf(0) >= 0) {
      throw refusal(argument, "holds a NUL");
    }
    byte[] bytes = text.getBytes(StandardCharsets.UTF_8);
    if (!new String(bytes, StandardCharsets.UTF_8).equals(text)) {
      throw refusal(argument, "holds half of a surrogate pair");
    }
    return copy(MemorySegment.ofArray(Arrays.copyOf(bytes, bytes.length + 1)));
  }

  long scalar(Number number) { return number == null ? 0 : Scalar.of(number).write(allocate(Scalar.BYTES)); }

  long copy(MemorySegment data) {
    long start = allocate(data.byteSize());
    MemorySegment.copy(data, 0, ALL, start, data.byteSize());
    return start;
  }

  // The length of the list that was converted last.
  int length() { return length; }

  long array(byte[] values) { return values == null ? none() : counted(MemorySegment.ofArray(values), values.length); }

  long array(int[] values) { return values == null ? none() : counted(MemorySegment.ofArray(values), values.length); }

  long array(long[] values) { return values == null ? none() : counted(MemorySegment.ofArray(values), values.length); }

  long array(double[] values) {
    return values == null ? none() : counted(MemorySegment.ofArray(values), values.length);
  }

  long array(boolean[] values) {
    int[] numbers = values == null ? null : new int[values.length];
    for (int index = 0; values != null && index < values.length; index++) {
      numbers[index] = values[index] ? 1 : 0;
    }
    return array(numbers);
  }

  long array(Collection<? extends Number> numbers) {
    return each(numbers, Scalar.BYTES, (at, number) -> Scalar.of(number).write(at));
  }

  long codes(Collection<? extends Coded> values) {
    return each(values, 4, (at, value) -> ALL.set(JAVA_INT, at, code(value)));
  }

  long texts(String argument, Collection<String> texts) {
    return each(texts, 8, (at, text) -> ALL.set(JAVA_LONG, at, text(argument, text)));
  }

  long lendAll(String argument, Collection<? extends Handle> handles) {
    return each(handles, 8, (at, handle) -> ALL.set(JAVA_LONG, at, lend(argument, handle)));
  }

  private interface Writer<T> {
    void write(long at, T item);
  }

  @SuppressWarnings("unchecked")
  private <T> long each(Collection<T> items, long size, Writer<T> writer) {
    if (items == null) {
      return none();
    }
    // A copy, whose length no other thread can change.
    Object[] copy = items.toArray();
    long start = allocate(size * copy.length);
    for (int index = 0; index < copy.length; index++) {
      writer.write(start + size * index, (T) copy[index]);
    }
    length = copy.length;
    return start;
  }

  private long counted(MemorySegment data, int count) {
    length = count;
    return copy(data);
  }

  private long none() {
    length = Raw.AB_NONE;
    return 0;
  }

  static int code(Coded value) { return value == null ? Raw.AB_NONE : value.code(); }

  static long orZero(Long value) { return value == null ? 0 : value; }

  static int orZero(Integer value) { return value == null ? 0 : value; }

  static double orZero(Double value) { return value == null ? 0 : value; }

  static int orZero(Boolean value) { return value != null && value ? 1 : 0; }

  private TorchException refusal(String argument, String fault) {
    return TorchException.of(ErrorKind.VALUE, operator, "argument '" + argument + "' " + fault);
  }

  static void check(long error) {
    if (error != 0) {
      throw take(error);
    }
  }

  private static TorchException take(long error) {
    try {
      Callbacks.resume(Raw.ab_error_token(error));
      return new TorchException(ErrorKind.of(Raw.ab_error_get_kind(error)),
          Memory.copyText(Raw.ab_error_operator(error)), Memory.copyText(Raw.ab_error_message(error)));
    } finally {
      Raw.ab_error_free(error);
    }
  }

  @Override
  public void close() {
    caller.top = mark;
    if (first != null) {
      first.release();
    }
    if (second != null) {
      second.release();
    }
    for (int index = 0; index < moreCount; index++) {
      more[index].release();
    }
    if (overflow != null) {
      overflow.close();
    }
  }
}
