package org.libtg.api;

import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.libtg.ArgumentException;
import org.libtg.Dict;
import org.libtg.FormatException;
import org.libtg.Graph;
import org.libtg.LoadOptions;
import org.libtg.Onnx;
import org.libtg.OnnxOpenOptions;
import org.libtg.Optimizer;

class OnnxTest extends Fixture {
  private static final Path DENSE = Path.of("../../tests/format/fixtures/onnx/dense.onnx");

  private final Dict inputs = Dict.of("x", floats(1, 1).reshape(1, 2));

  @Test
  void loadsAsAGraph() {
    Graph graph = Graph.load(device, DENSE, new LoadOptions().dims("batch:1..8"));
    assertValues(graph.apply(inputs).tensor("y"), 4, 0);
    assertRefused(FormatException.class, "ONNX", () -> Onnx.openBytes(device, new byte[] {8}));
    LoadOptions oneName = new LoadOptions().outputs("hidden,y");
    assertRefused(ArgumentException.class, "hidden,y", () -> Graph.load(device, DENSE, oneName));
  }

  @Test
  void trainsUpToAnInnerValue() {
    Onnx model = Onnx.open(device, DENSE, new OnnxOpenOptions().outputs("hidden"));
    Graph body = model.graph();
    Optimizer optimizer = Optimizer.sgd(model.parameters().tensors(), 0.5);
    body.apply(inputs).tensor("hidden").sum().backward();
    optimizer.step();
    assertValues(body.apply(inputs).tensor("hidden"), 3, -3);
  }
}
