"""Uses the built jar as a user would: how it finds libtg, the examples, and the manual's code.

Usage: python3 tests/examples/check_java.py FASHION_MNIST JAR PREFIX [TEST...]
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import unittest
import zipfile
from pathlib import Path

from check_fashion_mnist import CLASSIFIER, TIMEOUT_SECONDS, Example  # which takes two arguments

ROOT = Path(__file__).resolve().parents[2]
JAR, PREFIX = Path(CLASSIFIER).resolve(), Path(sys.argv.pop(1)).resolve()
WORK = tempfile.TemporaryDirectory()
CLASSES = Path(WORK.name)
QUICK_START = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"]

MANUAL = "".join(re.findall(r"```java\n(.*?)```", (ROOT / "docs/java.md").read_text(), re.DOTALL))
BUSY_AT_EXIT = """
Context context = Context.create(new ContextOptions().threads(2));
Device device = context.device();
Jit square = Jit.create(context, inputs -> List.of(inputs.get(0).matmul(inputs.get(0))));
Tensor x = Tensor.rand(device, DType.FLOAT32, 128, 128);
List<java.util.function.IntConsumer> works = List.of(
    round -> square.call(x),
    round -> Tensor.rand(device, DType.FLOAT32, round + 1).max().item(),
    round -> Tensor.wrap(device, DType.INT8, ByteBuffer.allocateDirect(1), 1).close());
var busy = new java.util.concurrent.Semaphore(0);
for (var work : works) {
  Thread thread = new Thread(() -> {
    for (int round = 0; ; round++) {
      work.accept(round);
      if (round == 3) busy.release();
    }
  });
  thread.setDaemon(true);
  thread.start();
}
busy.acquireUninterruptibly(works.size());
if (a.length > 0) System.exit(Integer.parseInt(a[0]));
"""
PROGRAMS = {
    "BusyAtExit": BUSY_AT_EXIT,
    "Manual": MANUAL,
    "Size": "System.out.println(Blob.create(new byte[3]).size());",
}


def setUpModule() -> None:
    unittest.addModuleCleanup(WORK.cleanup)
    imports = "import java.nio.*; import java.nio.file.*; import java.util.*; import org.libtg.*;"
    for name, body in PROGRAMS.items():
        main = f'@SuppressWarnings("try") public static void main(String[] a) {{\n{body}\n}}'
        (CLASSES / f"{name}.java").write_text(f"{imports} class {name} {{ {main} }}")
    sources = [*CLASSES.glob("*.java"), *(ROOT / "examples/java").glob("*.java")]
    javac = ["javac", *(f"-J{flag}" for flag in QUICK_START), "-Xlint:all", "-Werror"]
    subprocess.run([*javac, "-cp", JAR, "-d", CLASSES, *sources], check=True)


class JavaTest(Example):
    def java(self, *arguments: str, **variables: str) -> subprocess.CompletedProcess[str]:
        """Runs where nothing but the arguments and these variables tells where libtg is."""
        hints = {"LD_LIBRARY_PATH": "", "PKG_CONFIG_PATH": "", "PKG_CONFIG_LIBDIR": "/nonexistent"}
        return subprocess.run(
            ["java", *QUICK_START, "-Xcheck:jni", "-cp", f"{JAR}:{CLASSES}", *arguments],
            env={**os.environ, **hints, **variables},
            cwd=self.data,
            capture_output=True,
            text=True,
            timeout=TIMEOUT_SECONDS,
            check=False,
        )

    def output(self, *arguments: str, **variables: str) -> str:
        result = self.java(*arguments, **variables)
        self.assertEqual((result.returncode, result.stderr), (0, ""))
        return result.stdout


class Loading(JavaTest):
    def test_each_way_finds_a_moved_prefix(self) -> None:
        lib = shutil.copytree(PREFIX, self.data / "a moved prefix", symlinks=True) / "lib"
        ways: list[tuple[list[str], dict[str, str]]] = [
            ([f"-Dlibtg.library={lib}"], {}),
            ([f"-Dlibtg.library={lib}/libtg.so"], {}),
            ([f"-Djava.library.path={lib}"], {}),
            ([], {"LD_LIBRARY_PATH": str(lib)}),
            ([], {"PKG_CONFIG_PATH": f"{lib}/pkgconfig"}),
        ]
        for options, variables in ways:
            with self.subTest(options=options, variables=variables):
                self.assertEqual(self.output(*options, "Size", **variables), "3\n")

    def test_says_what_to_set_and_leaves_no_file(self) -> None:
        # The system's loader stops at an empty file, and so finds no libtg that the machine has.
        for library in PREFIX.glob("lib/libtg.so.*"):
            (self.data / library.name).touch()
        before = sorted(self.data.iterdir())
        options = (f"-Djava.io.tmpdir={self.data}", "-Djava.library.path=")
        result = self.java(*options, "Size", LD_LIBRARY_PATH=str(self.data))
        self.assertRegex(result.stderr, "UnsatisfiedLinkError: can't load libtg.*-Dlibtg.library")
        self.assertEqual(sorted(self.data.iterdir()), before)

    def test_a_wrong_property_is_not_passed_over(self) -> None:
        result = self.java("-Dlibtg.library=absent.so", "Size", LD_LIBRARY_PATH=f"{PREFIX}/lib")
        self.assertIn("UnsatisfiedLinkError: can't use absent.so as libtg", result.stderr)

    def test_the_jar_has_no_path_of_the_build(self) -> None:
        with zipfile.ZipFile(JAR) as jar:
            contents = b"".join(map(jar.read, jar.namelist()))
        for path in (PREFIX, ROOT, JAR.parent):
            self.assertFalse(bytes(path) + b"/" in contents, path)


class Programs(JavaTest):
    library = f"-Dlibtg.library={PREFIX}/lib"

    def test_the_manual_prints_what_its_comments_say(self) -> None:
        promised = re.findall(r"println.*// (.*)", MANUAL)
        self.assertGreater(len(promised), 0)
        self.assertEqual(self.output(self.library, "Manual").splitlines(), promised)

    def test_the_jvm_ends_while_threads_compile_replay_and_call_back(self) -> None:
        for arguments, status in (([], 0), (["42"], 42)):
            result = self.java(self.library, "BusyAtExit", *arguments)
            self.assertEqual((result.returncode, result.stdout, result.stderr), (status, "", ""))

    def test_train_learns_and_saves(self) -> None:
        output = self.output(self.library, "Train", "circle.tg")
        self.assertRegex(output, r"\A(step \d+: loss [\d.]+\n){4}accuracy: (0\.9[5-9]|1\.)\d+\n\Z")
        self.assertTrue((self.data / "circle.tg").is_file())

    def test_classify_scores_what_the_c_example_ships(self) -> None:
        self.write_part("train", 650)
        self.write_part("t10k", 300, mislabelled=30)
        saved = self.launch("--epochs", "6", "--save", str(self.data / "model.tg"))
        self.assertEqual(saved.returncode, 0)
        output = self.output(self.library, "Classify", "model.tg", ".")
        self.assertEqual(output, "accuracy: 0.9000 of 300 images\n")

        result = self.java(self.library, "Classify", "absent.tg", ".")
        self.assertEqual(result.returncode, 1)
        self.assertRegex(result.stderr, r"\Aerror: .*absent.tg.*\n\Z")


if __name__ == "__main__":
    unittest.main()
