package org.libtg.api;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.lang.ref.WeakReference;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.libtg.ArgumentException;
import org.libtg.Blob;
import org.libtg.Context;
import org.libtg.ContextOptions;
import org.libtg.Device;
import org.libtg.Dict;
import org.libtg.FileException;
import org.libtg.FormatException;
import org.libtg.Jit;
import org.libtg.JitOptions;
import org.libtg.Libtg;
import org.libtg.LoadOptions;
import org.libtg.SaveOptions;
import org.libtg.Tensor;
import org.libtg.UnsupportedException;

class FilesTest extends Fixture {
  @TempDir Path folder;

  private static float[] serve(Device device, Path path, Tensor x) {
    try (var model = Jit.load(device, path); var y = model.call(x).get(0)) {
      return y.toFloatArray();
    }
  }

  private Jit captured() {
    Tensor weight = floats(2, 3);
    Jit jit = Jit.create(
        context, inputs -> List.of(inputs.get(0).mul(weight)), new JitOptions().warmup(0));
    jit.call(floats(0, 0));
    return jit;
  }

  @Test
  void aSavedJitRunsInAnotherContext() {
    Path path = folder.resolve("a model.tg");
    captured().save(path);
    Device other = Context.create().device();
    assertArrayEquals(new float[] {2, 30}, serve(other, path, Tensor.of(other, 1f, 10f)));
  }

  @Test
  void trustedMachineCodeNeedsNoCompiler() {
    byte[] file = captured().saveBytes(new SaveOptions().nativeCode(true));
    Device bare = Context.create(new ContextOptions().compiler(false).cache("off")).device();
    Jit jit = Jit.loadBytes(bare, file, new LoadOptions().trust(true));
    assertValues(jit.call(Tensor.of(bare, 1f, 1f)).get(0), 2, 3);
    assertThrows(
        UnsupportedException.class, () -> Jit.loadBytes(bare, file).call(Tensor.of(bare, 1f, 1f)));
  }

  @Test
  void safetensorsLoadAsADictionary() {
    String path = folder.resolve("w.safetensors").toString();
    Dict.of("w", floats(1, 2)).saveSafetensors(Dict.of("note", Blob.create("hello")), path);
    assertTrue(Libtg.inspect(path).contains("safetensors"));
    assertValues(assertInstanceOf(Dict.class, Libtg.load(device, path)).tensor("w"), 1, 2);
    assertRefused(ArgumentException.class, "a Dict, not a Jit", () -> Jit.load(device, path));
  }

  @Test
  void refusesMissingAndDamagedFiles() {
    assertRefused(FileException.class, "absent", () -> Jit.load(device, folder.resolve("absent")));
    assertThrows(FormatException.class, () -> Libtg.loadBytes(device, new byte[64]));
    assertThrows(FormatException.class, () -> Libtg.load(device, direct(0)));
  }

  @Test
  void aStreamHoldsOneObjectAfterAnother() throws IOException {
    int[] many = IntStream.range(0, 100_001).toArray();
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    Tensor.of(device, many).save(out);
    Blob.create("next").save(out);
    InputStream in = new ByteArrayInputStream(out.toByteArray());
    assertArrayEquals(many, Tensor.load(device, in).toIntArray());
    assertEquals("next", ((Blob) Libtg.load(device, in)).text());
    assertThrows(FormatException.class, () -> Libtg.load(device, in));
  }

  @Test
  void aStreamsExceptionComesBackAsItself() {
    IOException mine = new IOException();
    OutputStream out = new OutputStream() {
      @Override
      public void write(int value) throws IOException {
        throw mine;
      }
    };
    InputStream in = new InputStream() {
      @Override
      public int read() throws IOException {
        throw mine;
      }
    };
    assertSame(mine, assertThrows(IOException.class, () -> floats(1).save(out)));
    assertSame(mine, assertThrows(IOException.class, () -> Libtg.load(device, in)));
  }

  @Test
  void aBorrowedBufferLivesAsLongAsItsTensor() throws InterruptedException {
    byte[] file = floats(4, 5).saveBytes();
    ByteBuffer buffer = direct(file.length).put(file).flip();
    WeakReference<ByteBuffer> watched = new WeakReference<>(buffer);
    Tensor tensor = Tensor.load(device, buffer);
    buffer = null;
    System.gc();
    assertValues(tensor, 4, 5);
    tensor.close();
    collectUntil(() -> watched.refersTo(null));
  }
}
