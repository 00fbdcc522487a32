package org.libtg;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotSame;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** libtg may call back on a thread that the JVM has never seen. */
class ForeignThreadTest {
  /** On a new POSIX thread, calls the JIT and then releases it. Gives the dict of outputs. */
  private static native long callAndRelease(long jit, long inputs);

  private static void loadHelper(Path folder) throws IOException, InterruptedException {
    String library = folder.resolve("foreign.so").toString();
    String script = "eval \"flags=($(pkg-config --cflags --libs tg))\"; cc -shared -fPIC -o \"$1\""
        + " -I\"$2/include\" -I\"$2/include/linux\" src/test/c/foreign_thread.c \"${flags[@]}\"";
    Process compiler =
        new ProcessBuilder("bash", "-c", script, "-", library, System.getProperty("java.home"))
            .redirectErrorStream(true)
            .start();
    String output = new String(compiler.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
    assertEquals(0, compiler.waitFor(), output);
    System.load(library);
  }

  @Test
  void theFunctionRunsThereAndTheThreadIsDetached(@TempDir Path folder) throws Exception {
    Context context = Context.create();
    loadHelper(folder);
    AtomicReference<Thread> caller = new AtomicReference<>();
    Jit jit = Jit.createDict(context, inputs -> {
      caller.set(Thread.currentThread());
      return Dict.of("y", inputs.tensor("x").neg());
    });
    jit.enterDictionary();
    long lastReference = Native.tg_retain(jit.ref.pointer);
    jit.close();
    try (Call call = new Call()) {
      long inputs = call.use(Dict.of("x", Tensor.of(context.device(), 3)), "inputs");
      Dict outputs = new Dict(call, callAndRelease(lastReference, inputs));
      assertEquals(-3, outputs.tensor("y").item());
    }
    assertNotSame(Thread.currentThread(), caller.get());
    assertFalse(caller.get().isAlive());
  }
}
