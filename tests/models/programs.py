"""Runs the examples, which are on PATH, and fetches what they read."""

import subprocess
import sys
from pathlib import Path

import numpy as np

ROOT = Path(__file__).parents[2]
sys.path.append(str(ROOT / "examples"))
from fetch import fetch  # noqa: E402

__all__ = ["AWKWARD_TEXTS", "ROOT", "fetch", "numbers", "refusal", "run"]

AWKWARD_TEXTS = [
    "Hello, world!",
    "I'm sure they'll say it's 'done', DON'T you? ''s 'S won\u2019t",
    "  two  spaces   and\ttabs\t\t end  ",
    " ",
    "1234567890 3.14 1,000 \xbd \u0663\u0664 \u2167 x\xb2 $5^2=`25`~",
    "Caf\xe9 cafe\u0301 na\xefve Stra\xdfe \u0130stanbul \u01c5 \ufb01n \uff21\uff22",
    "\u039f\u0394\u039f\u03a3 \u041f\u0440\u0438\u0432\u0435\u0442 \u05e9\u05dc\u05d5\u05dd",
    "\u4f60\u597d\uff0c\u4e16\u754c\u3002\u3053\u3093\u3070\u3093\u306f \ud55c\uad6d\uc5b4",
    "\u0928\u092e\u0938\u094d\u0924\u0947 \u0e2a\u0e27\u0e31\u0e2a\u0e14\u0e35 \U00020000",
    "\U0001f469\u200d\U0001f469\u200d\U0001f467 \U0001f1ef\U0001f1f5 \u2764\ufe0f",
    "\u201cquoted\u201d\u2014and\u2026 \xbfso?",
    "no\xa0break\u2003em \u3000 \u2028line\x85next\u200bzero\xadsoft\u180e \ufeffmark\ufffd",
    "bell\x07 \x1c\x1f \x0b\x0c \x7f \ue000 \U0010ffff",
    "a<|endoftext|>b <|endoftext|> <|endoftext| [MASK] x[SEP]y [mask] ##ing",
    "a" * 100 + " " + "b" * 101 + " " + "!" * 70,
]


def finish(command, stdin):
    words = [str(word) for word in command]
    return subprocess.run(words, input=stdin, capture_output=True, timeout=600, check=False)


def run(*command, stdin=b""):
    done = finish(command, stdin)
    assert done.returncode == 0, done.stderr.decode()
    return done.stdout.decode()


def refusal(status, *command, stdin=b""):
    done = finish(command, stdin)
    assert done.returncode == status, done.stderr.decode()
    return done.stderr.decode()


def numbers(text):
    return np.array([line.split() for line in text.splitlines()], dtype=float)
