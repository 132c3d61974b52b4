#!/usr/bin/env python3
"""Measures the fuzzer: plants each fault of tests/fuzz/planted_faults.txt in turn, and sees if it is found.

The faults go into a copy of the checkout in build/planted. A failure counts only if build/lockstep passes.
"""
import argparse
import dataclasses
import os
import pathlib
import shutil
import subprocess
import sys
import tempfile
import time

ROOT = pathlib.Path(__file__).resolve().parent.parent
COPY = ROOT / "build/planted"
ROUND = 250
MOST_FUNCTIONS = 20_000


@dataclasses.dataclass
class Fault:
    path: str
    targets: str
    right: str
    wrong: str


def read_faults() -> list[Fault]:
    faults = []
    for entry in (ROOT / "tests/fuzz/planted_faults.txt").read_text().split("\n\n")[1:]:
        place, right, wrong = entry.splitlines()
        path, targets = place.split()
        faults.append(Fault(path, targets, right.removeprefix("- "), wrong.removeprefix("+ ")))
    return faults


def copy_checkout() -> None:
    names = subprocess.check_output(["git", "ls-files", "-z"], cwd=ROOT, text=True).split("\0")[:-1]
    for name in names:
        if not (COPY / name).exists() or (COPY / name).read_bytes() != (ROOT / name).read_bytes():
            (COPY / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, COPY / name)


def build(jobs: int) -> None:
    environment = os.environ | {"CCACHE_BASEDIR": str(COPY)}
    for command in (["cmake", "-B", "build", "-G", "Ninja", "-DCMAKE_CXX_COMPILER_LAUNCHER=ccache",
                     "-DLOCKSTEP_WERROR=ON", "-DLOCKSTEP_TESTS=OFF"],
                    ["ninja", "-C", "build", f"-j{jobs}", "lockstep"]):
        done = subprocess.run(command, cwd=COPY, env=environment, capture_output=True, text=True)
        if done.returncode != 0:
            sys.exit(done.stdout + done.stderr)


def round_fails(checkout: pathlib.Path, targets: str, seed: int, jobs: int) -> bool:
    """A finding is saved before it is reduced, which can take minutes, so the first one ends the round."""
    with tempfile.TemporaryDirectory() as findings:
        command = [str(checkout / "build/lockstep"), "fuzz", "-t", targets, f"--seed={seed}",
                   f"--count={ROUND}", f"-j{jobs}", "-o", findings]
        with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as fuzzer:
            while fuzzer.poll() is None:
                if any(pathlib.Path(findings).glob("*.ll")):
                    fuzzer.kill()
                    return True
                time.sleep(0.05)
    if fuzzer.returncode > 1 or fuzzer.returncode < 0:
        raise subprocess.CalledProcessError(fuzzer.returncode, command)
    return fuzzer.returncode == 1


def functions_needed(targets: str, jobs: int) -> int | None:
    """How many functions were tried until one failed."""
    for seed in range(1, MOST_FUNCTIONS // ROUND + 1):
        if round_fails(COPY, targets, seed, jobs):
            if round_fails(ROOT, targets, seed, jobs):
                sys.exit(f"fuzz -t {targets} --seed {seed} --count {ROUND} fails with no fault planted")
            return seed * ROUND
    return None


def is_found(fault: Fault, jobs: int) -> bool:
    text = (COPY / fault.path).read_text()
    if text.count(fault.right) != 1:
        sys.exit(f"{fault.path} has '{fault.right}' {text.count(fault.right)} times, not once")
    (COPY / fault.path).write_text(text.replace(fault.right, fault.wrong))
    try:
        build(jobs)
    finally:
        (COPY / fault.path).write_text(text)
    needed = functions_needed(fault.targets, jobs)
    verdict = f"found within {needed}" if needed else f"MISSED in {MOST_FUNCTIONS}"
    print(f"{verdict:18} {fault.path}: {' '.join(fault.wrong.split())}", flush=True)
    return needed is not None


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", help="only the faults whose file or text has one of these")
    parser.add_argument("-j", type=int, default=os.cpu_count())
    options = parser.parse_args()
    faults = [fault for fault in read_faults()
              if any(word in fault.path + fault.right for word in options.words or [""])]
    copy_checkout()
    found = sum(is_found(fault, options.j) for fault in faults)
    print(f"{found} of {len(faults)} found")
    return 0 if found == len(faults) else 1


if __name__ == "__main__":
    sys.exit(main())
