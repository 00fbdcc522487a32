package org.libtg;

import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;

/**
 * Closes the handles that this thread makes while it is open, so that an expression needs no names
 * for its parts. Scopes nest.
 *
 * <pre>{@code
 * try (Scope scope = Scope.open()) {
 *   total += x.matmul(w).relu().sum().item();
 * }
 * }</pre>
 */
public final class Scope implements AutoCloseable {
  private static final ThreadLocal<Scope> INNERMOST = new ThreadLocal<>();

  private final Scope outer;
  private final Set<Ref> members = new LinkedHashSet<>();
  private volatile boolean closed;
  private boolean hasKept;

  private Scope(Scope outer) {
    this.outer = outer;
  }

  /** Opens a scope on this thread. */
  public static Scope open() {
    Scope scope = new Scope(innermost());
    INNERMOST.set(scope);
    return scope;
  }

  /** Runs the action in a scope of its own. */
  public static void run(Runnable action) {
    Scope scope = open();
    try (scope) {
      action.run();
    }
  }

  /**
   * Runs the function in a scope of its own. A handle that it made and returns, directly or in a
   * collection, passes to the scope around that one.
   */
  public static <T> T call(Supplier<T> function) {
    try (Scope scope = open()) {
      T result = function.get();
      scope.passOut(result);
      return result;
    }
  }

  /** Takes a handle out of its scope, if it has one. No scope will close it: you do. */
  public static <T extends Handle> T keep(T handle) {
    handle.ref.moveTo(null);
    for (Scope scope = innermost(); scope != null; scope = scope.outer) scope.hasKept = true;
    return handle;
  }

  /** Closes its handles. Closing it again does nothing. */
  @Override
  public void close() {
    List<Ref> all;
    synchronized (members) {
      closed = true;
      all = new ArrayList<>(members);
    }
    if (INNERMOST.get() == this) INNERMOST.set(firstOpen(outer));
    // The newest go first, so that each release frees one node and not a whole chain.
    for (int i = all.size() - 1; i >= 0; i--) all.get(i).close();
  }

  static Scope innermost() {
    return firstOpen(INNERMOST.get());
  }

  /** Whether {@link #keep} was called within it. */
  boolean hasKept() {
    return hasKept;
  }

  void add(Ref ref) {
    synchronized (members) {
      members.add(ref);
    }
  }

  void remove(Ref ref) {
    synchronized (members) {
      members.remove(ref);
    }
  }

  /** A scope may have been closed out of order, or by another thread. */
  private static Scope firstOpen(Scope from) {
    Scope scope = from;
    while (scope != null && scope.closed) scope = scope.outer;
    return scope;
  }

  private void passOut(Object result) {
    if (result instanceof Handle handle) {
      if (handle.ref.scope() == this) handle.ref.moveTo(firstOpen(outer));
    } else if (result instanceof Results results) {
      passOut(results.toList());
    } else if (result instanceof Map<?, ?> map) {
      passOut(map.values());
    } else if (result instanceof Collection<?> collection) {
      collection.forEach(this::passOut);
    }
  }
}
