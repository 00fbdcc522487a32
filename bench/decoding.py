"""Times the GPT-2 example's decoding beside transformers', and prints Markdown tables.

scripts/bench runs it, with TG_PREFIX naming an installed libtg.
"""

import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import torch
import transformers

ROOT = Path(__file__).resolve().parents[1]
MODEL = "openai-community/gpt2"
PROMPT = "The first thing to know about compilers is"
STEPS = 50
ROUNDS = 3
# The least speed that each kind of weights should reach, as a multiple of PyTorch's in float32.
TARGETS = {"float32": 1.3, "float16": None, "bfloat16": None, "int8": 3.0}
# Longer than OpenMP's workers may spin, which would slow the other side.
PAUSE_SECONDS = 0.3


def prepare(program: Path) -> str:
    """Builds the example as scripts/example does, and gives the folder of its model."""
    script = """source scripts/lib/common.sh && source scripts/lib/examples.sh
        need_example_packages && build_model_example "$1" gpt2 "$2" && model_folder gpt2 "$3" """
    command = ["bash", "-c", script, "bash", os.environ["TG_PREFIX"], str(program), MODEL]
    return subprocess.check_output(command, cwd=ROOT, text=True).strip()


def run_example(*command: str) -> subprocess.CompletedProcess[str]:
    time.sleep(PAUSE_SECONDS)
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        sys.exit(done.stderr)
    return done


def our_decoding(example: list[str], weights: str) -> tuple[list[int], float]:
    done = run_example(*example, "--weights", weights, "--tokens", str(STEPS), "--ids", PROMPT)
    speed = re.findall(r"decoding: (\S+) tokens/s", done.stderr)[0]
    return list(map(int, done.stdout.split())), float(speed)


def their_decoding(model: Any, prompt: list[int]) -> tuple[list[int], float]:
    """A bare loop over the KV cache, which is faster than `generate`.

    As in the example, the prompt and the first step are not timed.
    """
    tokens, fresh, cache, times = list(prompt), prompt, None, []
    with torch.inference_mode():
        for _ in range(STEPS):
            output = model(torch.tensor([fresh]), past_key_values=cache, use_cache=True)
            fresh, cache = [int(output.logits[0, -1].argmax())], output.past_key_values
            tokens += fresh
            times.append(time.perf_counter())
    return tokens, (STEPS - 2) / (times[-1] - times[1])


def perplexity(example: list[str], weights: str) -> float:
    text = str(ROOT / "bench/perplexity.txt")
    return float(
        run_example(*example, "--weights", weights, "--perplexity", text).stdout.split()[1]
    )


def measure(example: list[str], folder: str) -> tuple[dict[str, float], float]:
    """The sides take turns, so that a busy spell of the machine falls on both."""
    model = transformers.AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32)
    prompt = transformers.AutoTokenizer.from_pretrained(folder).encode(PROMPT)
    ours, theirs = dict.fromkeys(TARGETS, 0.0), 0.0
    for _ in range(ROUNDS):
        expected, speed = their_decoding(model, prompt)
        theirs = max(theirs, speed)
        for weights in TARGETS:
            tokens, speed = our_decoding(example, weights)
            if weights == "float32" and tokens != expected:
                sys.exit(f"error: the tokens are {tokens}, not {expected}")
            ours[weights] = max(ours[weights], speed)
    return ours, theirs


def main() -> None:
    torch.set_num_threads(int(os.environ.get("TG_THREADS") or len(os.sched_getaffinity(0))))
    with tempfile.TemporaryDirectory() as scratch:
        program = Path(scratch) / "gpt2"
        folder = prepare(program)
        example = [str(program), "--model", folder]
        ours, theirs = measure(example, folder)
        perplexities = {weights: perplexity(example, weights) for weights in TARGETS}

    print(f"{MODEL}, the best of {ROUNDS} runs of {STEPS} greedy tokens, which in float32 are")
    print(f"those of transformers {transformers.__version__}. That decodes {theirs:.1f} tokens/s")
    print("in float32, with its KV cache. Perplexity is of bench/perplexity.txt.\n")
    print("| weights | tokens/s | ratio | target | perplexity | change |")
    print("| --- | ---: | ---: | ---: | ---: | ---: |")
    for weights, target in TARGETS.items():
        speed = f"{ours[weights]:.1f} | {ours[weights] / theirs:.2f} | {target or ''}"
        change = perplexities[weights] / perplexities["float32"] - 1
        print(f"| {weights} | {speed} | {perplexities[weights]:.3f} | {change:+.2%} |")


if __name__ == "__main__":
    main()
