#!/usr/bin/env python3
"""Measures the kernel checks: beside Oclgrind, by their cost in HIP, and on rocPRIM."""
import argparse
import collections
import dataclasses
import json
import pathlib
import re
import subprocess
import sys
import tempfile

ROOT = pathlib.Path(__file__).resolve().parent.parent
KERNELS = ROOT / "tests/checks"
OCLGRIND_TYPES = {"i8": ("char", 1), "u8": ("uchar", 1), "i32": ("int", 4),
                  "u32": ("uint", 4), "f32": ("float", 4)}
MOST_INSTRUCTIONS = 5


@dataclasses.dataclass
class Case:
    """A kernel of a file with marks, as tests/checks/faults.cl describes them."""
    file: pathlib.Path
    launch: list[str]
    kernel: str = ""
    kind: str = ""
    line: int = 0

    def words(self) -> list[str]:
        return ["-f", self.kernel, "--global", self.launch[0], "--local", self.launch[1], *self.launch[2:]]

    def checked_on(self, gpu: str) -> list[str]:
        return ["launch", str(self.file), "-t", gpu, "--check", "--json", *self.words()]


def cases_of(file: pathlib.Path) -> list[Case]:
    cases: list[Case] = []
    for number, line in enumerate(file.read_text().splitlines(), 1):
        if line.startswith("// launch "):
            cases.append(Case(file, line.split()[2:]))
        elif cases and not cases[-1].kernel:
            cases[-1].kernel = line[:line.rindex("(")].split()[-1]
        if mark := re.search(r"// finds (\S+)", line):
            cases[-1].kind, cases[-1].line = mark[1], number
    return cases


def run(words: list[str]) -> subprocess.CompletedProcess[str]:
    return subprocess.run(words, capture_output=True, text=True, check=False)


def compile_hip(source: pathlib.Path, gpu: str, output: pathlib.Path, *flags: str) -> None:
    processor = "gfx802" if gpu == "tonga" else gpu
    subprocess.run(["clang++-19", "-O2", "-w", f"--offload-arch={processor}", *flags,
                    "--rocm-path=/usr", "--rocm-device-lib-path=/usr/lib/x86_64-linux-gnu/amdgcn/bitcode",
                    "-include", "hip/hip_runtime.h", str(source), "-o", str(output)], check=True)


def oclgrind_argument(word: str) -> str:
    buffer = re.fullmatch(r"(\w+)\[([^;]*)(?:;(\d+))?\]", word)
    if not buffer:
        return f"<size=4> {word}"
    if buffer[1] == "local":
        return f"<size={buffer[2]}>"
    name, size = OCLGRIND_TYPES[buffer[1]]
    values = buffer[2].split(",") * int(buffer[3] or 1)
    return f"<size={size * len(values)} {name}> {' '.join(values)}"


def oclgrind_reports(case: Case, define: str, folder: pathlib.Path) -> bool:
    """It optimises unless told not to, and either way it may see what the other way hides."""
    lines = [str(case.file), case.kernel, f"{case.launch[0]} 1 1", f"{case.launch[1]} 1 1"]
    lines += [oclgrind_argument(it) for it in case.launch[2:]]
    (folder / "case.sim").write_text("\n".join(lines) + "\n")
    for level in ("", "-cl-opt-disable"):
        errors = run(["timeout", "1", "oclgrind-kernel", "--data-races", "--uninitialized",
                      "--num-threads", "1", "--build-options", f"-w {define} {level}",
                      str(folder / "case.sim")]).stderr
        if re.search(r"^\s+(Kernel: |Entity: |Work-group: )", errors, re.MULTILINE):
            return True
    return False


def compare_findings(options: argparse.Namespace, folder: pathlib.Path) -> bool:
    counts: dict[str, collections.Counter[str]] = collections.defaultdict(collections.Counter)
    is_complete = True
    for case in cases_of(KERNELS / "faults.cl") + cases_of(KERNELS / "source.cl"):
        if not case.kind:
            continue
        finders = ["Kernels"] + ["Oclgrind"] * oclgrind_reports(case, "-DFAULTY", folder)
        for gpu in options.gpus:
            output = run([options.lockstep, *case.checked_on(gpu)])
            found = [(it["kind"], it.get("line")) for it in map(json.loads, output.stdout.splitlines())]
            if found == [(case.kind, case.line)]:
                finders.append(gpu)
            else:
                print(f"{case.kernel} on {gpu}: {found or output.stderr.strip() or 'nothing'}", flush=True)
                is_complete = False
        for row in (f"`{case.kind}`", "In all"):
            counts[row].update(finders)
    columns = ["Kernels", "Oclgrind", *options.gpus]
    print("| Kind |", " | ".join(columns), "|")
    for row in sorted(counts, key=lambda it: it == "In all"):
        print(f"| {row} |", " | ".join(str(counts[row][it]) for it in columns), "|")
    return is_complete


def count_instructions(options: argparse.Namespace, folder: pathlib.Path) -> bool:
    def count(file: pathlib.Path, case: Case, *flags: str) -> int:
        output = run([options.lockstep, "launch", str(file), "--profile", *flags, *case.words()])
        total = re.search(r"^ *(\d+) .* in all$", output.stdout + output.stderr, re.MULTILINE)
        if output.returncode != 0 or not total:
            sys.exit(f"{case.kernel}: {output.stdout}{output.stderr}")
        return int(total[1])

    source, optimised = KERNELS / "costs.hip", folder / "costs.o"
    cases = cases_of(source)
    ratios: list[float] = []
    print("| GPU |", " | ".join(case.kernel for case in cases), "|")
    for gpu in options.gpus:
        compile_hip(source, gpu, optimised, "-c", "--cuda-device-only")
        ratios += [count(source, case, "-t", gpu, "--check") / count(optimised, case) for case in cases]
        print(f"| {gpu} |", " | ".join(f"{it:.1f}" for it in ratios[-len(cases):]), "|", flush=True)
    return max(ratios) <= MOST_INSTRUCTIONS


def check_rocprim(options: argparse.Namespace, folder: pathlib.Path) -> bool:
    source, program, known = KERNELS / "rocprim.hip", folder / "rocprim", folder / "known"
    known.write_text("out-of-bounds function:*partition_kernel<unsigned?int*less*\n")
    is_clean = True
    for gpu in options.gpus:
        compile_hip(source, gpu, program, "-DPROGRAM", "--hip-link")
        runs = {f"{it.kernel} from source": it.checked_on(gpu) for it in cases_of(source)}
        runs["the program"] = ["exec", "--check", "--suppress", str(known), "--", str(program)]
        for name, words in runs.items():
            output = run([options.lockstep, *words])
            told = output.stdout + output.stderr if output.returncode else "clean"
            print(f"{gpu}, {name}: {told}", flush=True)
            is_clean &= output.returncode == 0
    return is_clean


def main() -> int:
    parts = {"findings": compare_findings, "instructions": count_instructions, "rocprim": check_rocprim}
    parser = argparse.ArgumentParser(prog="./dev checks", description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"{', '.join(parts)}, or else all")
    parser.add_argument("-t", "--gpus", type=lambda it: it.split(","), default=["tonga", "gfx90a", "gfx1030"])
    parser.add_argument("--lockstep", default=str(ROOT / "build/lockstep"), metavar="PATH")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(parts):
        parser.error(f"there is no part {min(unknown)}")
    with tempfile.TemporaryDirectory() as folder:
        return 0 if all([parts[it](options, pathlib.Path(folder)) for it in options.parts or parts]) else 1


if __name__ == "__main__":
    sys.exit(main())
