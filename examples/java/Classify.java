import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import java.util.zip.GZIPInputStream;
import org.libtg.Context;
import org.libtg.ContextOptions;
import org.libtg.DType;
import org.libtg.Device;
import org.libtg.Jit;
import org.libtg.LoadOptions;
import org.libtg.Scope;
import org.libtg.Tensor;
import org.libtg.TgException;

/**
 * Classifies the Fashion-MNIST test set from several threads, with the file that scripts/demo
 * ships. It knows nothing of the network, and needs no compiler.
 *
 * <p>Usage: java -cp libtg-1.0.0.jar Classify.java FILE [DATA_DIR]
 */
public final class Classify {
  private static final String DEFAULT_DATA = "/usr/share/datasets/fashion-mnist";
  private static final int THREADS = 4;
  private static final int BATCH = 64;
  private static final int SIDE = 28;

  private Classify() {}

  /** What follows the header of an IDX file with this many axes, gzipped or not. */
  private static byte[] readIdx(Path folder, String name, int axes) throws IOException {
    Path packed = folder.resolve(name + ".gz");
    try (InputStream file = Files.exists(packed) ? new GZIPInputStream(Files.newInputStream(packed))
                                                 : Files.newInputStream(folder.resolve(name))) {
      file.skipNBytes(Integer.BYTES * (1L + axes));
      return file.readAllBytes();
    }
  }

  /** How many of a batch the model gets right. */
  private static int score(Jit model, Tensor images, byte[] labels, int first) {
    int[] classes = Scope.call(() -> {
      Tensor batch = images.slice(0, first, first + BATCH, 1);
      return model.call(batch).get(0).toIntArray();
    });
    return (int) IntStream.range(0, classes.length)
        .filter(i -> classes[i] == labels[first + i])
        .count();
  }

  private static double accuracy(Path file, byte[] pixels, byte[] labels)
      throws InterruptedException, ExecutionException {
    ExecutorService pool = Executors.newFixedThreadPool(THREADS);
    try (Context context = Context.create(new ContextOptions().compiler(false));
        Device device = context.device();
        // Trust runs the file's machine code: give it only to files that you would run as programs.
        Jit model = Jit.load(device, file, new LoadOptions().trust(true));
        Tensor images =
            Tensor.fromBytes(device, DType.UINT8, pixels, labels.length, 1, SIDE, SIDE)) {
      List<Future<Integer>> scores =
          IntStream.iterate(0, i -> i < labels.length, i -> i + BATCH)
              .mapToObj(first -> pool.submit(() -> score(model, images, labels, first)))
              .toList();
      double correct = 0;
      for (Future<Integer> score : scores) correct += score.get();
      return correct / labels.length;
    } finally {
      pool.shutdown();
    }
  }

  public static void main(String[] arguments) throws InterruptedException {
    if (arguments.length < 1 || arguments.length > 2) {
      System.err.println("Usage: Classify FILE [DATA_DIR]");
      System.exit(2);
    }
    try {
      Path data = Path.of(arguments.length == 2 ? arguments[1] : DEFAULT_DATA);
      byte[] pixels = readIdx(data, "t10k-images-idx3-ubyte", 3);
      byte[] labels = readIdx(data, "t10k-labels-idx1-ubyte", 1);
      double accuracy = accuracy(Path.of(arguments[0]), pixels, labels);
      System.out.printf(Locale.ROOT, "accuracy: %.4f of %d images%n", accuracy, labels.length);
    } catch (IOException | ExecutionException | TgException error) {
      System.err.println("error: " + error);
      System.exit(1);
    }
  }
}
