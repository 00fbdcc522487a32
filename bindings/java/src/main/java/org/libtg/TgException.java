package org.libtg;

/** What libtg refused, or failed to do. Each {@link ErrorCode} has a subclass. */
public abstract class TgException extends RuntimeException {
  private static final long serialVersionUID = 1;

  /** The kind of error. */
  private final ErrorCode code;

  TgException(ErrorCode code, String message) {
    super(message);
    this.code = code;
  }

  /** The kind of error, for a {@code switch}. */
  public ErrorCode code() {
    return code;
  }
}
