import subprocess
from pathlib import Path

FIXTURES = Path(__file__).resolve().parents[1] / "format" / "fixtures"

# Names, and how the page shows each.
SHOWN = {
    b'</script><img src=x onerror="document.title=1">': None,
    b"<!--<script>": None,
    b'a"]; b -> c [label="\\N\\': None,
    b"&lt;b&gt; ]]> @data@ ${x}": None,
    b"__proto__": None,
    "重み 🙂".encode(): None,
    b"line\nbreak\x1b[2J\x7f\xc2\x9b": r"line\x0abreak\x1b[2J\x7f\x9b",
    "far\u2028away\u202e\uffff".encode(): "far\\u2028away\\u202e\uffff",
    b"cut\xe2\x82": "cut\ufffd\ufffd",
    b"long" * 1000: None,
}
NAMES = list(SHOWN)
SHOWN_NAMES = [shown or name.decode() for name, shown in SHOWN.items()]


def tg(*arguments):
    """What it prints, which must be UTF-8."""
    done = subprocess.run(["tg", *arguments], capture_output=True, check=False)
    assert done.returncode == 0, done.stderr
    return done.stdout.decode()
