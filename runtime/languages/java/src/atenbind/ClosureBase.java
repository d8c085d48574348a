package atenbind;

import java.util.function.Consumer;

/** The hand-written part of {@link Closure}. */
public abstract sealed class ClosureBase extends Handle permits Closure {
  ClosureBase(long address, Symbol free) { super(address, free); }

  /** A closure that handles its call itself. Most functions take a typed lambda instead. */
  public static Closure of(Consumer<Call> body) { return Callbacks.newClosure(body); }
}
