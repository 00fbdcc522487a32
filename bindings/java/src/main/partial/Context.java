package org.libtg;

import java.util.function.Consumer;

/** Settings, devices, caches and a random stream. Contexts share nothing that can be observed. */
public final class Context extends Handle {
  Context(Call call, long pointer) {
    super(call, pointer);
  }

  /** Runs the action in training mode, and then restores the mode that the context had. */
  public void inTraining(Runnable action) {
    boolean before = isTraining();
    set(new ContextSetOptions().training(true));
    try {
      action.run();
    } finally {
      set(new ContextSetOptions().training(before));
    }
  }

  /**
   * A counter of tg.h, such as "kernels_run", "kernels_compiled", "live_tensors", "live_bytes" or
   * "peak_bytes". Refuses an unknown name.
   */
  public long counter(String name) {
    try (Call call = new Call()) {
      long count = Native.tg_counter(call.use(this, "this context"), Text.encode(name, "name"));
      if (count == -1) throw new ArgumentException("counter: there is none named " + name);
      return count;
    }
  }

  /**
   * Sends the debug text to {@code log}, a line or a block at a time, instead of to stderr; null
   * restores stderr. It is called in the midst of the work, on any thread, so it must not use the
   * context's tensors. What it throws goes to that thread's handler of uncaught exceptions.
   */
  public void setLog(Consumer<String> log) {
    try (Call call = new Call()) {
      long context = call.use(this, "this context");
      Call.check(log == null ? Native.tg_context_set_log(context, 0, 0, 0)
                             : Native.tg_context_set_log(context, Native.log_callback(),
                                   Callbacks.hold(logCallback(log)), Native.release_callback()));
    }
  }

  private static Callbacks.Callback logCallback(Consumer<String> log) {
    return (text, unused) -> {
      try {
        log.accept(Text.decode(Native.text_at(text)));
      } catch (Throwable thrown) {
        Thread thread = Thread.currentThread();
        thread.getUncaughtExceptionHandler().uncaughtException(thread, thrown);
      }
    };
  }
}
