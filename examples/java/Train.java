import java.util.List;
import java.util.Locale;
import org.libtg.Context;
import org.libtg.DType;
import org.libtg.Device;
import org.libtg.Dict;
import org.libtg.Jit;
import org.libtg.JitOptions;
import org.libtg.Layer;
import org.libtg.Optimizer;
import org.libtg.SaveOptions;
import org.libtg.Scope;
import org.libtg.Tensor;

/**
 * Trains a small network under the JIT to tell whether a point lies in a circle, and saves it.
 *
 * <p>Usage: java -cp libtg-1.0.0.jar Train.java [FILE]
 */
public final class Train {
  private static final int STEPS = 400;
  private static final int BATCH = 256;
  private static final int HIDDEN = 32;

  private final Device device;
  private final Layer hidden;
  private final Layer output;
  private final Optimizer optimizer;

  private Train(Device device) {
    this.device = device;
    hidden = Layer.linear(device, 2, HIDDEN);
    output = Layer.linear(device, HIDDEN, 2);
    Dict model = Dict.of("hidden", hidden).set("output", output);
    optimizer = Optimizer.adamw(model.parameters().tensors(), 0.02);
  }

  private Tensor logits(Tensor points) {
    return output.call(hidden.call(points).relu());
  }

  private Tensor randomPoints() {
    return Tensor.uniform(device, DType.FLOAT32, new long[] {BATCH, 2}, -1, 1);
  }

  private static Tensor labels(Tensor points) {
    return points.square().sum(1).lt(0.6).cast(DType.INT32);
  }

  private List<Tensor> step(List<Tensor> batch) {
    optimizer.zeroGrad();
    Tensor loss = logits(batch.get(0)).crossEntropy(batch.get(1));
    loss.backward();
    optimizer.step();
    return List.of(loss);
  }

  private void run(Context context, String[] arguments) {
    Jit step = Jit.create(context, this::step);
    for (int i = 1; i <= STEPS; i++) {
      double loss = Scope.call(() -> {
        Tensor points = randomPoints();
        return step.call(points, labels(points)).get(0).item();
      });
      if (i % 100 == 0) System.out.printf(Locale.ROOT, "step %d: loss %.4f%n", i, loss);
    }

    Jit classify = Jit.create(context,
        inputs -> List.of(logits(inputs.get(0)).argmax(1, false)), new JitOptions().warmup(0));
    Tensor points = randomPoints();
    double accuracy = classify.call(points).get(0).eq(labels(points)).mean().item();
    System.out.printf(Locale.ROOT, "accuracy: %.4f%n", accuracy);
    if (arguments.length > 0) classify.save(arguments[0], new SaveOptions().nativeCode(true));
  }

  public static void main(String[] arguments) {
    Scope.run(() -> {
      Context context = Context.create();
      new Train(context.device()).run(context, arguments);
    });
  }
}
