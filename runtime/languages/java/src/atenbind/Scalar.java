package atenbind;

import static java.lang.foreign.ValueLayout.JAVA_DOUBLE;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.math.BigInteger;
import java.util.Objects;

/** A number of any of PyTorch's kinds. Operators take Java's own numbers too, so this is needed only for the others. */
public final class Scalar extends Number {
  /** In the order of ab_scalar_kind. */
  public enum Kind { BOOL, INT, UINT, FLOAT, COMPLEX }

  static final long BYTES = 32;
  private static final long serialVersionUID = 1;

  private final Kind kind;
  private final long integer;
  private final double real;
  private final double imag;

  private Scalar(Kind kind, long integer, double real, double imag) {
    this.kind = kind;
    this.integer = integer;
    this.real = real;
    this.imag = imag;
  }

  /** A truth value. */
  public static Scalar of(boolean value) { return new Scalar(Kind.BOOL, value ? 1 : 0, 0, 0); }

  /** The number of a Byte, Short, Integer, Long, Float or Double. */
  public static Scalar of(Number value) {
    if (value instanceof Integer || value instanceof Long || value instanceof Short || value instanceof Byte) {
      return new Scalar(Kind.INT, value.longValue(), 0, 0);
    }
    if (value instanceof Double || value instanceof Float) {
      return new Scalar(Kind.FLOAT, 0, value.doubleValue(), 0);
    }
    if (value instanceof Scalar scalar) {
      return scalar;
    }
    String type = value == null ? "null" : value.getClass().getName();
    throw TorchException.of(
        ErrorKind.TYPE, "Scalar.of", type + " is none of PyTorch's numbers: use a long or a double");
  }

  /** The unsigned number with these bits. */
  public static Scalar unsigned(long bits) { return new Scalar(Kind.UINT, bits, 0, 0); }

  /** A complex number. */
  public static Scalar complex(double real, double imag) { return new Scalar(Kind.COMPLEX, 0, real, imag); }

  static Scalar read(long at) {
    Kind kind = Kind.values()[Memory.getInt(at) - Raw.AB_SCALAR_BOOL];
    return new Scalar(kind, Memory.getLong(at + 8), Memory.getDouble(at + 16), Memory.getDouble(at + 24));
  }

  long write(long at) {
    Memory.ALL.set(JAVA_INT, at, Raw.AB_SCALAR_BOOL + kind.ordinal());
    Memory.ALL.set(JAVA_LONG, at + 8, integer);
    Memory.ALL.set(JAVA_DOUBLE, at + 16, real);
    Memory.ALL.set(JAVA_DOUBLE, at + 24, imag);
    return at;
  }

  /** Which kind of number it is. */
  public Kind kind() { return kind; }

  /** The real part. */
  public double real() {
    return switch (kind) {
      case BOOL, INT -> integer;
      case UINT -> new BigInteger(toString()).doubleValue();
      case FLOAT, COMPLEX -> real;
    };
  }

  /** The imaginary part. */
  public double imag() { return imag; }

  /** The number, unless it is complex. */
  @Override
  public double doubleValue() {
    if (kind == Kind.COMPLEX) {
      throw TorchException.of(ErrorKind.TYPE, "Scalar.doubleValue", this + " is no double");
    }
    return real();
  }

  /** The number, if it is whole and fits. */
  public long longValueExact() {
    boolean isWhole = kind == Kind.FLOAT && real == Math.rint(real) && real >= -0x1p63 && real < 0x1p63;
    if (!(kind == Kind.BOOL || kind == Kind.INT || kind == Kind.UINT && integer >= 0 || isWhole)) {
      throw TorchException.of(ErrorKind.TYPE, "Scalar.longValueExact", this + " is no long");
    }
    return longValue();
  }

  @Override
  public long longValue() {
    return kind == Kind.FLOAT || kind == Kind.COMPLEX ? (long) doubleValue() : integer;
  }

  @Override
  public int intValue() {
    return (int) longValue();
  }

  @Override
  public float floatValue() {
    return (float) doubleValue();
  }

  @Override
  public String toString() {
    return switch (kind) {
      case BOOL -> Boolean.toString(integer != 0);
      case INT -> Long.toString(integer);
      case UINT -> Long.toUnsignedString(integer);
      case FLOAT -> Double.toString(real);
      case COMPLEX -> "(" + real + ", " + imag + ")";
    };
  }

  @Override
  public boolean equals(Object other) {
    return other instanceof Scalar scalar && kind == scalar.kind && toString().equals(scalar.toString());
  }

  @Override
  public int hashCode() {
    return Objects.hash(kind, toString());
  }
}
