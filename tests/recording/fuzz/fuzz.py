#!/usr/bin/env python3
"""Fuzz the reader of logs or of recordings with libFuzzer, under the sanitizers.

An input that fails is saved in kept/, where the tests replay it. The corpus grows in build/fuzz.
"""

import argparse
import subprocess
import sys

from seeds import HERE, seeds_for

SOURCE = HERE.parents[2]
BUILD = SOURCE / "build/fuzz"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("reader", choices=["logs", "recordings"])
    parser.add_argument("seconds", type=int)
    args = parser.parse_args()
    target = f"fuzz_{args.reader}"
    settings = ["C_COMPILER=clang", "C_FLAGS=-fsanitize=fuzzer-no-link -UNDEBUG"]
    options = ["FUZZ=ON", "SANITIZE=ON", "BOOST=OFF", "EXAMPLES=OFF"]
    definitions = [f"-DCMAKE_{s}" for s in settings] + [f"-DMPISLICE_{o}" for o in options]
    subprocess.run(["cmake", "-S", SOURCE, "-B", BUILD, "-GNinja", *definitions], check=True)
    subprocess.run(["cmake", "--build", BUILD, "--target", target], check=True)

    corpus = BUILD / "corpus" / args.reader
    corpus.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(seeds_for(args.reader)):
        (corpus / f"seed-{number}").write_bytes(seed)
    limits = [f"-max_total_time={args.seconds}", "-max_len=8192", "-timeout=10"]
    kept = f"-artifact_prefix={HERE}/kept/{args.reader}/"
    return subprocess.run([BUILD / "tests/bin" / target, *limits, kept, corpus]).returncode


if __name__ == "__main__":
    sys.exit(main())
