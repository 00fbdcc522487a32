package org.libtg;

import java.util.List;

/** The named results of an operation that has several, such as {@link SortResult}. */
public interface Results extends AutoCloseable {
  /** All of them, in order. */
  List<Handle> toList();

  /** Closes all of them. */
  @Override
  default void close() {
    toList().forEach(Handle::close);
  }
}
