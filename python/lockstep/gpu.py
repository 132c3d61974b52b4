"""Runs kernels on a simulated GPU."""
import contextlib
import ctypes
import dataclasses
import itertools
import json
import os
import struct
import threading
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from . import _values
from ._library import Error, Parameter, decode, encode, free_with, listed, sim

_VALUE, _GLOBAL_POINTER, _LOCAL_POINTER = range(3)
_RETURNED = 0
_FLOAT_FORMATS = {"half": "e", "float": "f", "double": "d"}


@dataclasses.dataclass(frozen=True)
class Local:
    """For a parameter that points to so many bytes of each work-group's local memory."""
    size: int


@dataclasses.dataclass(frozen=True)
class Unset:
    """An array that is only for output. The checks report a use of what the kernel has not written."""
    array: Any


@dataclasses.dataclass(frozen=True)
class Finding:
    """One bug. `fields` is what `lockstep launch --json` prints, and `str` gives the command's text."""
    kind: str
    message: str
    file: str
    line: int
    fields: dict[str, Any] = dataclasses.field(repr=False)
    text: str = dataclasses.field(repr=False)

    def __str__(self) -> str:
        return self.text


class KernelError(Error):
    """The checks found something, or the kernel trapped or ran out of time."""

    def __init__(self, message: str, findings: Sequence[Finding] = ()) -> None:
        super().__init__(message)
        self.findings = list(findings)


@dataclasses.dataclass
class _Buffer:
    """The memory of one array, or of several that overlap."""
    name: str
    start: int
    end: int
    handle: int = 0


@dataclasses.dataclass
class _Passed:
    name: str
    array: _values.Array
    is_set: bool
    buffer: _Buffer = dataclasses.field(init=False)

    @property
    def offset(self) -> int:
        return self.array.address - self.buffer.start

    def fetch(self) -> None:
        array = self.array
        place = ctypes.create_string_buffer(array.size) if array.view.readonly else array
        sim().buffer_read(self.buffer.handle, self.offset, place, array.size)
        if isinstance(place, ctypes.Array) and place.raw != array.view.tobytes():
            raise ValueError(f"the kernel changed {self.name}, whose array is read-only")


_Argument = bytes | Local | _Passed | None


def _share_buffers(arrays: list[_Passed]) -> list[_Buffer]:
    buffers: list[_Buffer] = []
    for passed in sorted(arrays, key=lambda it: (it.array.address, -it.array.size)):
        start, end = passed.array.address, passed.array.address + passed.array.size
        if not buffers or start >= buffers[-1].end:
            buffers.append(_Buffer(passed.name, start, end))
        passed.buffer = buffers[-1]
        passed.buffer.end = max(passed.buffer.end, end)
    return buffers


def _value_bytes(what: str, value: Any, scalar: str, size: int) -> bytes:
    if scalar in _FLOAT_FORMATS:
        return struct.pack(_FLOAT_FORMATS[scalar], _values.real(what, value))
    if scalar:
        return _values.integer(what, value, int(scalar[1:])).to_bytes(size, "little")
    try:
        return memoryview(value).tobytes()
    except TypeError:
        raise _values.mismatch(what, "a NumPy value or bytes", value) from None


def _convert(kernel: str, position: int, parameter: Parameter | None, value: Any) -> _Argument:
    name = decode(parameter.name) if parameter and parameter.name else f"argument {position}"
    what = f"{name} of {kernel}"
    scalar = decode(parameter.scalar) if parameter else ""
    if parameter:
        kind = parameter.kind
    else:
        is_value = isinstance(value, bytes) or getattr(value, "ndim", 1) == 0
        kind = _LOCAL_POINTER if isinstance(value, Local) else _VALUE if is_value else _GLOBAL_POINTER
    if kind == _VALUE:
        return _value_bytes(what, value, scalar, parameter.size if parameter else 0)
    if value is None or (kind == _LOCAL_POINTER and isinstance(value, Local)):
        return value
    if kind == _LOCAL_POINTER:
        raise _values.mismatch(what, "lockstep.Local(size)", value)
    is_unset = isinstance(value, Unset)
    return _Passed(name, _values.Array(what, value.array if is_unset else value, scalar), not is_unset)


def _count(what: str, value: object, bits: int) -> int:
    number = _values.integer(what, value, bits)
    if number != value:
        raise ValueError(f"{what} cannot be negative")
    return number


def _extent(what: str, size: int | Sequence[int]) -> Any:
    sizes = list(size) if isinstance(size, Sequence) else [size]
    if not 1 <= len(sizes) <= 3:
        raise ValueError(f"{what} has one to three numbers, not {len(sizes)}")
    return (ctypes.c_uint32 * 3)(*[_count(what, number, 32) for number in (sizes + [1, 1])[:3]])


def _findings(launch: int) -> list[Finding]:
    objects = map(json.loads, listed(sim().launch_finding_json, launch))
    return [Finding(it["kind"], it["detail"], it["file"], it.get("line", 0), it, decode(text).rstrip())
            for it, text in zip(objects, listed(sim().launch_finding, launch))]


def _free_locked(lock: contextlib.AbstractContextManager[bool],
                 free: Callable[[int], None], handle: int) -> None:
    with lock:
        free(handle)


class Device:
    """A simulated GPU, by its name on the command line."""

    def __init__(self, target: str = "tonga") -> None:
        self._handle: int = sim().device_open(encode(target))
        self._lock = threading.RLock()
        free_with(self, sim().device_free, self._handle)

    def load_file(self, path: str | os.PathLike[str], *, checks: bool = True,
                  flags: Sequence[str] = ()) -> "Kernels":
        """OpenCL C, HIP, IR or a code object. The flags are for clang."""
        return self._load(os.fspath(path), None, checks, flags)

    def load(self, source: str | bytes, name: str = "kernel.cl", *, checks: bool = True,
             flags: Sequence[str] = ()) -> "Kernels":
        """The same from memory. The ending of `name` tells the language."""
        if not isinstance(source, (str, bytes)):
            raise _values.mismatch("load", "text or bytes", source)
        return self._load(name, source.encode() if isinstance(source, str) else source, checks, flags)

    def _load(self, path: str, code: bytes | None, checks: bool, flags: Sequence[str]) -> "Kernels":
        if isinstance(flags, str):
            raise _values.mismatch("flags", "a list of words", flags)
        words = (ctypes.c_char_p * (len(flags) + 1))(*map(encode, flags))
        with self._lock:
            handle = sim().kernels_load(self._handle, encode(path), code, len(code or ""), words, checks)
            return Kernels(self, handle)


class Kernels:
    """A module on a device. `names` lists its kernels, and `log` has clang's warnings."""

    def __init__(self, device: Device, handle: int) -> None:
        self.device = device
        self._handle = handle
        free_with(self, _free_locked, device._lock, sim().kernels_free, handle)
        self.names = [decode(name) for name in listed(sim().kernels_name, handle)]
        self.log = decode(sim().kernels_log(handle))

    def launch(self, kernel: str, size: int | Sequence[int], *arguments: object,
               local: int | Sequence[int] | None = None, shared: int = 0, seed: int | None = None,
               seconds: float = 60) -> None:
        """Runs `size` work-items in groups of `local`, and copies the arrays back. Raises a KernelError
        unless the kernel ends without findings. `shared` is the bytes of HIP's `extern __shared__` array, and
        `seed` chooses an order for the waves."""
        library = sim()
        with self.device._lock, contextlib.ExitStack() as stack:
            launch = library.launch_new(self._handle, encode(kernel))
            stack.callback(library.launch_free, launch)
            parameters = [it.contents for it in listed(library.launch_parameter, launch)]
            if parameters and len(parameters) != len(arguments):
                raise TypeError(f"{kernel} takes {len(parameters)} arguments, not {len(arguments)}")
            given = [_convert(kernel, i, *pair)
                     for i, pair in enumerate(itertools.zip_longest(parameters, arguments))]
            arrays = [it for it in given if isinstance(it, _Passed)]
            for buffer in _share_buffers(arrays):
                buffer.handle = library.buffer_new(self.device._handle, buffer.end - buffer.start,
                                                   encode(buffer.name))
                stack.callback(library.buffer_free, buffer.handle)
            for argument in given:
                _pass(launch, argument)
            library.launch_shared_bytes(launch, _count("shared", shared, 32))
            library.launch_seconds(launch, seconds)
            if seed is not None:
                library.launch_seed(launch, seed)
            group = None if local is None else _extent("local", local)
            library.launch_run(launch, _extent("size", size), group)
            for passed in arrays:
                passed.fetch()
            findings = _findings(launch)
            if findings or library.launch_ending(launch) != _RETURNED:
                lines = [f"{kernel} failed", *map(str, findings), decode(library.launch_detail(launch))]
                raise KernelError("\n".join(lines).rstrip(), findings)

    def write(self, variable: str, array: object) -> None:
        """Fills a variable in global or constant memory from an array of its size."""
        with self._variable(variable, array) as (buffer, memory):
            sim().buffer_write(buffer, 0, memory, memory.size)

    def read(self, variable: str, array: object) -> None:
        """Fills an array from such a variable."""
        with self._variable(variable, array) as (buffer, memory):
            if memory.view.readonly:
                raise TypeError(f"the array for {variable} is read-only")
            sim().buffer_read(buffer, 0, memory, memory.size)

    @contextlib.contextmanager
    def _variable(self, name: str, array: object) -> Iterator[tuple[int, _values.Array]]:
        memory = _values.Array(name, array)
        with self.device._lock, contextlib.ExitStack() as stack:
            buffer = sim().kernels_variable(self._handle, encode(name))
            stack.callback(sim().buffer_free, buffer)
            if (size := sim().buffer_size(buffer)) != memory.size:
                raise ValueError(f"{name} has {size} bytes, and the array {memory.size}")
            yield buffer, memory


def _pass(launch: int, argument: _Argument) -> None:
    if argument is None:
        sim().launch_pass_null(launch)
    elif isinstance(argument, bytes):
        sim().launch_pass_value(launch, argument, len(argument))
    elif isinstance(argument, Local):
        sim().launch_pass_local(launch, _count("a size", argument.size, 32))
    else:
        if argument.is_set:
            sim().buffer_write(argument.buffer.handle, argument.offset, argument.array, argument.array.size)
        sim().launch_pass_buffer(launch, argument.buffer.handle, argument.offset)
