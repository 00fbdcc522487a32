"""What a run was asked for, and where its files go."""

import os
from dataclasses import dataclass
from pathlib import Path

SOURCES = Path(__file__).resolve().parent
_BUILDS = Path(os.environ.get("TG_BUILD_DIR") or SOURCES.parent / "build")
FILES = _BUILDS / "bench-files"
MODELS_FOLDER = Path(os.environ.get("TG_BENCH_MODELS") or FILES / "models")
PREFIX = Path(os.environ.get("TG_PREFIX") or _BUILDS / "prefix")  # an installed libtg
THREADS = int(os.environ.get("TG_THREADS") or len(os.sched_getaffinity(0)))

LIBTG, TUNED = "libtg", "libtg tuned"
PYTORCH, COMPILED, ONNXRUNTIME, TINYGRAD = "PyTorch", "torch.compile", "ONNX Runtime", "tinygrad"
PEERS = {"pytorch": PYTORCH, "compile": COMPILED, "onnxruntime": ONNXRUNTIME, "tinygrad": TINYGRAD}


@dataclass(frozen=True)
class Settings:
    words: tuple[str, ...] = ()  # of which a row's name must hold one
    peers: tuple[str, ...] = tuple(PEERS.values())
    rounds: int | None = None  # else each section's own number
    beam: int = 0
    device: str = "CPU"
    cases: int = 70
    seed: int = 0

    def wants(self, name: str) -> bool:
        return not self.words or any(word.lower() in name.lower() for word in self.words)


def prepare_environment() -> None:
    """Before the peers are imported, since they read these once. Their compiled code is kept."""
    os.environ.setdefault("TORCHINDUCTOR_CACHE_DIR", str(FILES / "inductor"))
    os.environ.setdefault("CACHEDB", str(FILES / "tinygrad.db"))
    os.environ.update(TG_THREADS=str(THREADS), TG_PREFIX=str(PREFIX))
    os.environ.update(DEV="CPU", CPU_COUNT=str(THREADS))  # tinygrad's
    FILES.mkdir(parents=True, exist_ok=True)
