"""Runs the tests of groups, and the Fashion-MNIST example, under mpirun.

Usage: python3 tests/mpi/check_mpi.py PROGRAM CLASSIFIER PREFIX TEST_PROGRAMS [TEST...]
The first two were built against the libtg in PREFIX, whose plugin is hidden for a while.
"""

import os
import re
import subprocess
import sys
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
sys.path.append(str(ROOT / "tests/examples"))
from check_fashion_mnist import PROGRAM, Example  # noqa: E402

PREFIX = Path(sys.argv.pop(1))
PROGRAMS = Path(sys.argv.pop(1))
TIMEOUT_SECONDS = 60  # for a job that takes a few


def run(*command, **variables):
    # The ranks of every job share one cache, which they fill at the same time.
    environment = {**os.environ, "TG_CACHE": str(PREFIX / "cache"), **variables}
    environment.pop("TG_THREADS", None)
    return subprocess.run(
        ["timeout", str(TIMEOUT_SECONDS), *command],
        env=environment,
        capture_output=True,
        text=True,
        check=False,
    )


def mpirun(ranks, *command, **variables):
    return run(ROOT / "scripts/lib/mpirun", "-np", str(ranks), *command, **variables)


class Programs(unittest.TestCase):
    def assert_passes(self, ranks, program, **variables):
        result = mpirun(ranks, PROGRAMS / program, **variables)
        output = result.stdout + result.stderr
        self.assertEqual(result.returncode, 0, output)
        self.assertEqual(len(re.findall(r"PASSED +\] [1-9]", output)), ranks, output)

    def test_two_and_three_ranks(self):
        for program in ["train_test_collectives", "train_test_data_parallel", "mpi_faults"]:
            for ranks in [2, 3]:
                with self.subTest(program=program, ranks=ranks):
                    self.assert_passes(ranks, program)

    def test_beginning_and_ending_mpi(self):
        threads = str(max(1, int(run(PROGRAMS / "mpi_lifetime", "--threads").stdout) // 2))
        names = re.findall(r"^TEST\((\w+)\)", (ROOT / "tests/mpi/lifetime.c").read_text(), re.M)
        failing = "a_rank_that_exits_with_a_failure_ends_the_job"
        names.remove(failing)
        for name in names:
            with self.subTest(name):
                self.assert_passes(2, "mpi_lifetime", TG_TEST_FILTER=name, TG_TEST_THREADS=threads)
        self.assertEqual(mpirun(2, PROGRAMS / "mpi_lifetime", TG_TEST_FILTER=failing).returncode, 7)


class Training(Example):
    def setUp(self):
        super().setUp()
        self.write_part("train", 650)
        self.write_part("t10k", 150, mislabelled=10)
        self.command = [PROGRAM, "--data", self.data, "--epochs", "4"]

    def losses_in(self, result):
        self.assertEqual(result.returncode, 0, result.stderr)
        # mpirun gives each rank a terminal, so the example draws its progress bar.
        output = re.sub(r"\n\x1b\[K(\[[#.]+\].*)?", "", result.stdout)
        self.assertRegex(output, r"\A(epoch \d.*\n){4}test accuracy: 0\.9333\n\Z")
        return [float(loss) for loss in re.findall(r"loss ([\d.]+)", output)]

    def test_two_ranks_train_as_one_does_and_the_first_reports(self):
        together = self.losses_in(mpirun(2, *self.command, "--save", self.data / "model.tg"))
        for ours, alone in zip(together, self.losses_in(run(*self.command)), strict=True):
            self.assertAlmostEqual(ours, alone, delta=2e-4)  # they are printed to four places
        self.assertIn(b"from the file: 0.9333", self.classify(self.data / "model.tg").stdout)

    def test_only_several_ranks_need_the_plugin(self):
        plugin = PREFIX / "lib/libtg-mpi.so"
        self.addCleanup(plugin.rename(PREFIX / "hidden.so").rename, plugin)
        self.losses_in(run(*self.command))
        result = mpirun(2, *self.command)
        self.assertEqual(result.returncode, 1)
        self.assertRegex(result.stderr, "error: group_join: cannot load the MPI plugin .*libtg-mpi")


if __name__ == "__main__":
    unittest.main()
