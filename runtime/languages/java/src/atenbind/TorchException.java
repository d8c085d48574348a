package atenbind;

/** Says why a call failed. The message is the operator's name, a colon and the cause. */
public final class TorchException extends RuntimeException {
  private static final long serialVersionUID = 1;

  private final ErrorKind kind;
  private final String operator;

  TorchException(ErrorKind kind, String operator, String message) {
    super(message);
    this.kind = kind;
    this.operator = operator;
  }

  static TorchException of(ErrorKind kind, String operator, String cause) {
    return new TorchException(kind, operator, operator + ": " + cause);
  }

  /** What kind of error it is. */
  public ErrorKind getKind() { return kind; }

  /** Such as "aten::add.Tensor", or the name of the runtime function. */
  public String getOperator() { return operator; }
}
