import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.libtg.Context;
import org.libtg.DType;
import org.libtg.Device;
import org.libtg.Dict;
import org.libtg.Jit;
import org.libtg.JitOptions;
import org.libtg.Tensor;

/** The Java program of check_exchange.py, which says what it does. */
public final class Exchange {
  private static void save(Context context, Device device, Path folder) {
    Tensor x = Tensor.randn(device, DType.FLOAT32, 4, 3);
    Tensor w = Tensor.randn(device, DType.FLOAT32, 3, 5);
    Jit model = Jit.create(context,
        inputs -> List.of(inputs.get(0).matmul(w).softmax(-1)), new JitOptions().warmup(0));
    Tensor y = model.call(x).get(0);
    model.save(folder.resolve("model"));

    float[] singles = {-0.0f, Float.MIN_VALUE, Float.POSITIVE_INFINITY, 0.1f};
    double[] doubles = {-0.0, Double.MIN_VALUE, Double.NEGATIVE_INFINITY, 0.1};
    long[] longs = {Long.MIN_VALUE, -1, (1L << 53) + 1, Long.MAX_VALUE};
    Tensor floats = Tensor.of(device, singles, 2, 2);
    Dict.create()
        .set("bool", Tensor.of(device, new boolean[] {true, false, false, true}, 2, 2))
        .set("uint8", Tensor.fromBytes(device, DType.UINT8, new byte[] {0, 1, -128, -1}, 2, 2))
        .set("int64", Tensor.of(device, longs, 2, 2))
        .set("float16", floats.cast(DType.FLOAT16))
        .set("bfloat16", floats.cast(DType.BFLOAT16))
        .set("float32", floats)
        .set("float64", Tensor.of(device, doubles, 2, 2))
        .set("x", x)
        .set("w", w)
        .set("y", y)
        .save(folder.resolve("tensors"));
  }

  private static LongStream bitsOf(Tensor tensor) {
    return switch (tensor.dtype()) {
      case FLOAT16, BFLOAT16 -> LongStream.of(tensor.bitcast(DType.UINT16).toLongArray());
      case FLOAT32 -> {
        float[] values = tensor.toFloatArray();
        yield IntStream.range(0, values.length)
            .mapToLong(i -> Integer.toUnsignedLong(Float.floatToRawIntBits(values[i])));
      }
      case FLOAT64 -> Arrays.stream(tensor.toDoubleArray()).mapToLong(Double::doubleToRawLongBits);
      default -> LongStream.of(tensor.toLongArray());
    };
  }

  private static void print(String name, Tensor tensor) {
    System.out.print(name);
    bitsOf(tensor).forEach(bits -> System.out.printf(" %x", bits));
    System.out.println();
  }

  private static void show(Device device, Path folder) {
    Dict tensors = Dict.load(device, folder.resolve("tensors"));
    for (String name : tensors.names()) print(name, tensors.tensor(name));
    print("output", Jit.load(device, folder.resolve("model")).call(tensors.tensor("x")).get(0));
  }

  public static void main(String[] arguments) {
    Context context = Context.create();
    if (arguments[0].equals("save")) {
      context.seed(Long.parseLong(arguments[2]));
      save(context, context.device(), Path.of(arguments[1]));
      return;
    }
    for (int i = 1; i < arguments.length; i++) show(context.device(), Path.of(arguments[i]));
  }
}
