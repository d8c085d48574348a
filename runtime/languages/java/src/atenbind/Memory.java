package atenbind;

import static java.lang.foreign.ValueLayout.JAVA_DOUBLE;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.function.LongFunction;

// Reads results. A list is given as the addresses at which C left its start and its length, and is freed.
final class Memory {
  @SuppressWarnings("restricted") static final MemorySegment ALL = MemorySegment.NULL.reinterpret(Long.MAX_VALUE);

  private Memory() {}

  static int getInt(long at) { return ALL.get(JAVA_INT, at); }

  static long getLong(long at) { return ALL.get(JAVA_LONG, at); }

  static double getDouble(long at) { return ALL.get(JAVA_DOUBLE, at); }

  static Scalar getScalar(long at) { return Scalar.read(at); }

  static String copyText(long address) { return ALL.getString(address); }

  static String takeText(long address) {
    try {
      return copyText(address);
    } finally {
      Raw.ab_list_free(address);
    }
  }

  static int[] takeInts(long start, long length) { return take(start, length, 4, data -> data.toArray(JAVA_INT)); }

  static long[] takeLongs(long start, long length) { return take(start, length, 8, data -> data.toArray(JAVA_LONG)); }

  static double[] takeDoubles(long start, long length) {
    return take(start, length, 8, data -> data.toArray(JAVA_DOUBLE));
  }

  static boolean[] takeBooleans(long start, long length) {
    int[] numbers = takeInts(start, length);
    var flags = new boolean[numbers.length];
    for (int index = 0; index < flags.length; index++) {
      flags[index] = numbers[index] != 0;
    }
    return flags;
  }

  static <T> List<T> takeList(long start, long length, long size, LongFunction<T> read) {
    return take(start, length, size, data -> {
      var items = new ArrayList<T>();
      for (long offset = 0; offset < data.byteSize(); offset += size) {
        items.add(read.apply(data.address() + offset));
      }
      return items;
    });
  }

  private static <T> T take(long start, long length, long size, Function<MemorySegment, T> read) {
    long address = getLong(start);
    try {
      return read.apply(ALL.asSlice(address, size * getInt(length)));
    } finally {
      Raw.ab_list_free(address);
    }
  }
}
