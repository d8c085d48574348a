package atenbind;

import java.lang.foreign.MemorySegment;

// A C function, which is looked up when it is first called. Threads that race to do so find the same address.
final class Symbol {
  private final String name;
  private long address;

  Symbol(String name) { this.name = name; }

  Symbol(long address) {
    this(null);
    this.address = address;
  }

  MemorySegment address() {
    long found = address;
    if (found == 0) {
      address = found = Library.find(name).address();
    }
    return MemorySegment.ofAddress(found);
  }
}
