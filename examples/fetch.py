"""Fetches files of a model from Hugging Face, and prints the folder that holds them.

Usage: python fetch.py OWNER/NAME FILE...

The hub's own client does the work, so its cache, HF_ENDPOINT, HF_TOKEN, the HF_HUB_* variables,
proxies and certificates all apply.
"""

import sys
from pathlib import Path

from huggingface_hub import hf_hub_download


def fetch(model: str, files: list[str]) -> Path:
    first = Path(hf_hub_download(model, files[0]))
    folder = first.parents[files[0].count("/")]
    for file in files[1:]:
        # The folder is named for a commit, and the rest must come from the same one.
        hf_hub_download(model, file, revision=folder.name)
    return folder


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    try:
        print(fetch(sys.argv[1], sys.argv[2:]))
    except Exception as error:  # the client's errors share no base class
        sys.exit(f"error: could not fetch {sys.argv[1]}: {error}")
