package org.libtg;

import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import java.util.stream.Stream;

/** Loads the jar's JNI library, and the libtg that it needs. */
final class Loader {
  private static final String PROPERTY = "libtg.library";
  private static final String SONAME = "libtg.so.1";
  private static final String JNI_LIBRARY = "libtg-jni.so";

  private Loader() {}

  static void load() {
    try {
      // Only this user can enter a temporary directory, so nobody can swap the file.
      Path folder = Files.createTempDirectory("libtg-").toAbsolutePath();
      Path jni = folder.resolve(JNI_LIBRARY);
      try {
        extract(jni);
        link(jni);
      } finally {
        Files.deleteIfExists(jni);
        Files.delete(folder);
      }
    } catch (IOException cause) {
      throw failure("can't unpack libtg's JNI library under java.io.tmpdir", cause);
    }
  }

  private static void extract(Path to) throws IOException {
    String platform = System.getProperty("os.name") + "-" + System.getProperty("os.arch");
    try (InputStream library = Loader.class.getResourceAsStream(platform + "/" + JNI_LIBRARY)) {
      if (library == null) {
        throw new UnsatisfiedLinkError("this jar of libtg was not built for " + platform);
      }
      Files.copy(library, to);
    }
  }

  /** The JNI library has no run path: the system's loader finds libtg, unless it is in already. */
  private static void link(Path jni) {
    String named = System.getProperty(PROPERTY, "");
    if (!named.isEmpty()) {
      Path path = Path.of(named);
      linkWith(Files.isDirectory(path) ? path.resolve(SONAME) : path, jni);
      return;
    }
    try {
      System.load(jni.toString());
    } catch (UnsatisfiedLinkError cause) {
      String[] folders = System.getProperty("java.library.path", "").split(File.pathSeparator);
      Optional<Path> found = firstLibraryIn(folders).or(() -> firstLibraryIn(askPkgConfig()));
      String advice = "can't load " + SONAME + ": name its folder with -D" + PROPERTY
          + "=FOLDER or in LD_LIBRARY_PATH, or that of tg.pc in PKG_CONFIG_PATH";
      linkWith(found.orElseThrow(() -> failure(advice, cause)), jni);
    }
  }

  private static void linkWith(Path libtg, Path jni) {
    try {
      loadUnlessLoaded(libtg);
      System.load(jni.toString());
    } catch (UnsatisfiedLinkError cause) {
      throw failure("can't use " + libtg + " as libtg", cause);
    }
  }

  /** The JVM gives a library to one class loader only, but the process needs it only once. */
  private static void loadUnlessLoaded(Path library) {
    try {
      System.load(library.toAbsolutePath().toString());
    } catch (UnsatisfiedLinkError error) {
      if (!String.valueOf(error.getMessage()).endsWith("in another classloader")) throw error;
    }
  }

  /** Passes over relative folders, so that a library is never taken from the working directory. */
  private static Optional<Path> firstLibraryIn(String... folders) {
    return Stream.of(folders)
        .map(folder -> Path.of(folder, SONAME))
        .filter(path -> path.isAbsolute() && Files.isRegularFile(path))
        .findFirst();
  }

  /** libtg's folder, or nothing if pkg-config is missing or does not know. */
  private static String[] askPkgConfig() {
    var command = new ProcessBuilder("pkg-config", "--variable=libdir", "tg");
    try (InputStream output =
             command.redirectError(ProcessBuilder.Redirect.DISCARD).start().getInputStream()) {
      String line = new String(output.readAllBytes(), Text.PATH_CHARSET).strip();
      if (line.isEmpty()) return new String[0];
      // Its spaces come escaped.
      return new String[] {new File(line.replaceAll("\\\\(.)", "$1")).getAbsolutePath()};
    } catch (IOException missing) {
      return new String[0];
    }
  }

  private static UnsatisfiedLinkError failure(String what, Throwable cause) {
    var error = new UnsatisfiedLinkError(what + " (" + cause.getMessage() + ")");
    error.initCause(cause);
    return error;
  }
}
