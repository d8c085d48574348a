package atenbind;

/** A value of one of the C API's enums. */
public interface Coded {
  /** Its number in the C API. */
  int code();
}
