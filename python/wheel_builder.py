"""The build back end that pip calls. It needs no other package, so it also works without a network.

It builds the shared libraries with CMake in `build`. `--config-settings libraries=DIR` takes those of a
finished build instead.
"""
import base64
import hashlib
import os
import pathlib
import re
import subprocess
import sysconfig
import tempfile
import zipfile

ROOT = pathlib.Path(__file__).resolve().parent.parent
LIBRARIES = {"lockstep_jit_shared": "liblockstep.so", "lockstep_sim_shared": "liblockstep-sim.so"}


def build_libraries() -> pathlib.Path:
    folder = ROOT / "build"
    if not (folder / "CMakeCache.txt").exists():
        subprocess.run(["cmake", "-S", ROOT, "-B", folder, "-G", "Ninja", "-DLOCKSTEP_TESTS=OFF"], check=True)
    subprocess.run(["cmake", "--build", folder, f"-j{os.cpu_count()}", "--target", *LIBRARIES], check=True)
    return folder


def stripped(library: pathlib.Path) -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        copy = pathlib.Path(folder, library.name)
        subprocess.run(["strip", "-o", copy, library], check=True)
        return copy.read_bytes()


def record_of(name: str, content: bytes) -> str:
    digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=").decode()
    return f"{name},sha256={digest},{len(content)}\n"


def build_wheel(wheel_directory: str, config_settings: dict[str, str] | None = None,
                metadata_directory: str | None = None) -> str:
    given = (config_settings or {}).get("libraries")
    folder = ROOT / given if given else build_libraries()
    version, summary = re.findall(r'lockstep VERSION (\S+) DESCRIPTION "(.*?)"',
                                  (ROOT / "CMakeLists.txt").read_text())[0]
    tag = "py3-none-" + sysconfig.get_platform().replace("-", "_")
    about = f"lockstep-{version}.dist-info"

    files = {f"lockstep/{file.name}": file.read_bytes()
             for file in sorted((ROOT / "python/lockstep").iterdir()) if file.suffix in (".py", ".typed")}
    files |= {f"lockstep/{name}": stripped(folder / name) for name in LIBRARIES.values()}
    files[f"{about}/METADATA"] = (f"Metadata-Version: 2.1\nName: lockstep\nVersion: {version}\n"
                                  f"Summary: {summary}\nRequires-Python: >=3.10\n").encode()
    files[f"{about}/WHEEL"] = (f"Wheel-Version: 1.0\nGenerator: lockstep\nRoot-Is-Purelib: false\n"
                               f"Tag: {tag}\n").encode()
    record = "".join(record_of(name, content) for name, content in files.items())
    files[f"{about}/RECORD"] = f"{record}{about}/RECORD,,\n".encode()

    wheel = f"lockstep-{version}-{tag}.whl"
    with zipfile.ZipFile(pathlib.Path(wheel_directory, wheel), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return wheel
