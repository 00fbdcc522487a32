package org.libtg.api;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.List;
import org.junit.jupiter.api.Test;
import org.libtg.ArgumentException;
import org.libtg.ContextSetOptions;
import org.libtg.DType;
import org.libtg.Dict;
import org.libtg.ExportGraphOptions;
import org.libtg.Graph;
import org.libtg.Jit;
import org.libtg.JitException;
import org.libtg.JitOptions;
import org.libtg.Tensor;
import org.libtg.Tensors;

class GraphTest extends Fixture {
  @Test
  void isExportedAsJsonAndDot() {
    Tensor sum = floats(1, 2).add(floats(3, 4));
    String json = sum.exportGraph();
    assertTrue(json.contains("\"op\":\"add\""), json);
    assertFalse(json.contains("\"kernels\""), json);
    assertFalse(sum.isRealized());

    Jit jit = Jit.createDict(
        context, inputs -> Dict.of("größe", inputs.tensor("x").neg()), new JitOptions().warmup(0));
    assertRefused(JitException.class, "captured nothing", jit::exportGraph);
    jit.callDict(Dict.of("x", sum));
    json = jit.exportGraph(new ExportGraphOptions().format(ExportGraphOptions.Format.JSON));
    assertTrue(json.contains("\"name\":\"größe\"") && json.contains("\"kernels\":[{"), json);
    String dot = jit.exportGraph(new ExportGraphOptions().format(ExportGraphOptions.Format.DOT));
    assertTrue(dot.startsWith("digraph"), dot);
    assertRefused(ArgumentException.class, "device", device::exportGraph);
  }

  @Test
  void isCalledInOrderWithoutACapture() {
    for (boolean captures : List.of(false, true)) {
      context.set(new ContextSetOptions().jit(captures));
      Tensor x = Tensor.input(device, DType.FLOAT32, 2);
      Dict outputs = Dict.of("outputs", x.mul(2)).set("\",\"node\":", x.neg());
      Jit jit = Graph.create(Dict.of("\"outputs\":[", x), outputs).compile();
      jit.reset();
      Tensors results = jit.call(floats(1, 2));
      assertEquals(2, results.size());
      assertValues(results.get(0), 2, 4);
      assertValues(results.get(1), -1, -2);
    }
  }
}
