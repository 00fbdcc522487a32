package org.libtg.api;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Function;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.libtg.ArgumentException;
import org.libtg.Blob;
import org.libtg.Context;
import org.libtg.ContextOptions;
import org.libtg.ContextSetOptions;
import org.libtg.Conv2dOptions;
import org.libtg.DType;
import org.libtg.DTypeException;
import org.libtg.Device;
import org.libtg.DeviceException;
import org.libtg.Dict;
import org.libtg.ErrorCode;
import org.libtg.Graph;
import org.libtg.IscloseOptions;
import org.libtg.Jit;
import org.libtg.MemoryException;
import org.libtg.PadOptions;
import org.libtg.Rules;
import org.libtg.ShapeException;
import org.libtg.SortResult;
import org.libtg.Tensor;

/** One case for each form of signature. What the operations compute is tested elsewhere. */
class OperationsTest extends Fixture {
  @Test
  void reflectionReachesGeneratedMethods() throws ReflectiveOperationException {
    var scalar = Tensor.class.getMethod("scalar", Device.class, double.class);
    assertValues((Tensor) Tensor.class.getMethod("neg").invoke(scalar.invoke(null, device, 2)), -2);
  }

  private final Tensor matrix = Tensor.of(device, new float[] {1, 2, 3, 4}, 2, 2);

  @Test
  void numbersAreWeakScalars() {
    Tensor bytes = Tensor.of(device, new byte[] {1}, 1);
    assertEquals(DType.INT8, bytes.add(2).dtype());
    assertEquals(DType.FLOAT32, bytes.add(2.0).dtype());
    assertValues(matrix.clamp(2, 3), 2, 2, 3, 3);
    assertValues(matrix.clamp(null, floats(2)), 1, 2, 2, 2);
  }

  @Test
  void noAxesMeanAllAndAnEmptyListNone() {
    assertEquals(10, matrix.sum().item());
    assertValues(matrix.sum(0), 4, 6);
    assertValues(matrix.sum(new long[0]), 1, 2, 3, 4);
    assertArrayEquals(new long[] {1, 1}, matrix.sum(null, true).shape());
  }

  @Test
  void severalResultsCloseTogether() {
    SortResult sorted = floats(3, 1, 2).sort(0, true);
    assertValues(sorted.values(), 3, 2, 1);
    assertArrayEquals(new int[] {0, 2, 1}, sorted.indices().toIntArray());
    sorted.close();
    assertTrue(sorted.values().isClosed() && sorted.indices().isClosed());
  }

  @Test
  void listsGoInAndComeOut() {
    assertValues(Tensor.cat(List.of(floats(1), floats(2, 3)), 0), 1, 2, 3);
    assertValues(Tensor.einsum("ij,j->i", matrix, floats(1, 10)), 21, 43);
    assertValues(floats(1, 2, 3).split(0, 1, 2).get(1), 2, 3);
    assertEquals(2, floats(1, 2).chunk(0, 5).size());
    assertThrows(ArgumentException.class, () -> matrix.chunk(0, -1));
    assertThrows(ArgumentException.class, () -> matrix.chunk(0, Long.MAX_VALUE));
  }

  @Test
  void inheritedMethodsServeAsMethodReferences() {
    Function<Context, Device> first = Context::device;
    Function<byte[], Blob> blob = Blob::create;
    assertEquals("CPU", first.apply(context).name());
    assertEquals(3, blob.apply(new byte[3]).size());
  }

  @Test
  void optionsAreTyped() {
    PadOptions reflect = new PadOptions().mode(PadOptions.Mode.REFLECT);
    assertValues(floats(1, 2, 3).pad(new long[] {1, 0}, 0, reflect), 2, 1, 2, 3);
    Tensor image = matrix.reshape(1, 1, 2, 2);
    Conv2dOptions padded = new Conv2dOptions().stride(9).stride(2).padding(1, 0);
    assertValues(image.conv2d(image, null, padded), 11, 11);
    assertValues(floats(1).isclose(floats(1.5f), new IscloseOptions().atol(1e10)), 1);
  }

  @Test
  void anOptionsTextStaysText(@TempDir Path folder) {
    Path cache = folder.resolve("50% of a, b\tdebug=1");
    Device cached = Context.create(new ContextOptions().cache(cache.toString())).device();
    assertValues(Tensor.of(cached, 1f).neg(), -1);
    assertTrue(Files.isDirectory(cache));
    assertRefused(
        ArgumentException.class, "threads", () -> Context.create(new ContextOptions().threads(0)));
  }

  @Test
  void eachKindOfErrorHasItsType() {
    ShapeException error = assertThrows(ShapeException.class, () -> matrix.matmul(floats(1, 2, 3)));
    assertEquals(ErrorCode.SHAPE, error.code());
    assertTrue(error.getMessage().startsWith("matmul: "));
    assertThrows(DTypeException.class, () -> matrix.gt(0).neg());
    assertThrows(DeviceException.class, () -> context.device("abacus"));
    assertThrows(ArgumentException.class, () -> context.counter("sheep"));
    Device small = Context.create(new ContextOptions().memoryLimit(1024)).device();
    assertThrows(MemoryException.class, () -> Tensor.rand(small, DType.FLOAT32, 4096).realize());
    assertRefused(NullPointerException.class, "weight", () -> matrix.linear(null));
  }

  @Test
  void gradientsOfGradients() {
    Tensor x = floats(2, 3);
    Tensor slope = x.mul(x).mul(x).sum().gradient(x).get(0);
    assertValues(slope.sum().gradient(x).get(0), 12, 18);
  }

  @Test
  void trainingModeLastsForItsAction() {
    context.inTraining(() -> assertValues(floats(3).dropout(1), 0));
    assertThrows(ArgumentException.class, () -> context.inTraining(() -> matrix.dropout(2)));
    assertValues(floats(3).dropout(1), 3);
  }

  @Test
  void devicesAreNamedAndKeptApart() {
    Tensor moved = matrix.to(context.device("CPU:1"));
    assertEquals("CPU:1", moved.device().name());
    assertThrows(DeviceException.class, () -> moved.add(matrix));
  }

  @Test
  void aDictionaryHasTheSameOrderInEveryRun() {
    List<String> names = List.of("zebra", "yak", "mole", "lark", "ibis", "eel", "ant");
    Map<String, Tensor> linked = new LinkedHashMap<>();
    names.forEach(name -> linked.put(name, matrix));
    assertEquals(names, Dict.of(linked).names());
    List<String> sorted = names.stream().sorted().toList();
    assertEquals(sorted, Dict.of(Map.copyOf(linked)).names());
    assertEquals(sorted, Dict.of(new HashMap<>(linked)).names());
  }

  @Test
  void aGraphIsAppliedRewrittenAndCompiled() {
    Tensor x = Tensor.input(device, DType.FLOAT32, 2);
    Graph graph = Graph.create(Dict.of("x", x), Dict.of("y", x.exp()).set("\"z\"\n", x.abs()));
    Rules rules = Rules.create();
    rules.add("exp(x)", "neg(x)");
    assertValues(graph.apply(Dict.of("x", floats(0, 0))).tensor("y"), 1, 1);
    Jit jit = graph.rewrite(rules).compile();
    assertEquals(List.of("x"), jit.inputs().names());
    assertEquals(List.of("y", "\"z\"\n"), jit.outputs().names());
    assertValues(jit.call(floats(1, -2)).get(0), -1, 2);
  }

  @Test
  void theLogGetsTextAndItsExceptionsStopNothing() throws InterruptedException {
    List<String> lines = new CopyOnWriteArrayList<>();
    List<Throwable> uncaught = new CopyOnWriteArrayList<>();
    RuntimeException mine = new RuntimeException();
    context.set(new ContextSetOptions().debug(1));
    context.setLog(line -> {
      lines.add(line);
      throw mine;
    });
    Thread thread = new Thread(() -> assertValues(floats(1, 2).neg(), -1, -2));
    thread.setUncaughtExceptionHandler((where, thrown) -> uncaught.add(thrown));
    thread.start();
    thread.join();
    context.setLog(null);
    assertTrue(lines.get(0).contains("E_2"), lines.toString());
    assertEquals(Collections.nCopies(lines.size(), mine), uncaught);
  }
}
