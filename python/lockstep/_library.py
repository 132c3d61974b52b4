"""The C API, through ctypes."""
import ctypes
import functools
import itertools
import pathlib
import weakref
from collections.abc import Callable
from ctypes import POINTER, c_bool, c_char_p, c_double, c_int, c_size_t, c_uint, c_uint32, c_uint64, c_void_p
from typing import Any


class Error(Exception):
    """What Lockstep could not do. `line` and `column` count from 1, and are 0 where there is no place."""

    def __init__(self, message: str, line: int = 0, column: int = 0) -> None:
        super().__init__(message)
        self.line = line
        self.column = column


class Unsupported(Error):
    """The input is valid, but needs something that Lockstep does not offer."""


class Parameter(ctypes.Structure):
    _fields_ = [("kind", c_int), ("size", c_uint32), ("name", c_char_p), ("type", c_char_p),
                ("scalar", c_char_p)]


class Export(ctypes.Structure):
    _fields_ = [("name", c_char_p), ("type", c_char_p), ("size", c_uint64), ("is_function", c_bool),
                ("is_constant", c_bool), ("is_thread_local", c_bool)]


_HANDLE = c_void_p
_ERROR = POINTER(c_void_p)
_UNSUPPORTED = 1

# Each function's result, then its parameters.
_JIT: dict[str, list[Any]] = {
    "version": [c_char_p],
    "error_kind": [c_int, _HANDLE],
    "error_message": [c_char_p, _HANDLE],
    "error_line": [c_uint, _HANDLE],
    "error_column": [c_uint, _HANDLE],
    "error_free": [None, _HANDLE],
    "options_new": [_HANDLE],
    "options_free": [None, _HANDLE],
    "options_file_name": [None, _HANDLE, c_char_p],
    "options_target": [None, _HANDLE, c_char_p],
    "options_threads": [None, _HANDLE, c_uint],
    "options_optimise": [None, _HANDLE, c_bool],
    "options_define_data": [None, _HANDLE, c_char_p, c_void_p],
    "options_link": [None, _HANDLE, _HANDLE],
    "options_process_symbols": [None, _HANDLE, c_bool],
    "options_lazy": [None, _HANDLE, c_bool],
    "options_cache_folder": [None, _HANDLE, c_char_p],
    "options_cache_limit": [None, _HANDLE, c_uint64],
    "options_replaceable": [None, _HANDLE, c_char_p],
    "options_debugger": [None, _HANDLE, c_bool],
    "options_profiler": [None, _HANDLE, c_bool],
    "compile": [_HANDLE, c_char_p, c_size_t, _HANDLE, _ERROR],
    "module_free": [None, _HANDLE],
    "module_address": [c_void_p, _HANDLE, c_char_p, _ERROR],
    "module_replace": [c_void_p, _HANDLE, c_char_p, c_char_p, c_void_p, _ERROR],
    "module_symbol": [POINTER(Export), _HANDLE, c_size_t, _ERROR],
    "module_supports": [c_bool, _HANDLE, c_char_p, _ERROR],
    "outline_read": [_HANDLE, c_char_p, c_size_t, _ERROR],
    "outline_free": [None, _HANDLE],
    "outline_function": [c_char_p, _HANDLE, c_char_p, _ERROR],
}
_SIM: dict[str, list[Any]] = {
    "device_open": [_HANDLE, c_char_p, _ERROR],
    "device_free": [None, _HANDLE],
    "buffer_new": [_HANDLE, _HANDLE, c_uint64, c_char_p, _ERROR],
    "buffer_free": [None, _HANDLE],
    "buffer_size": [c_uint64, _HANDLE],
    "buffer_write": [c_bool, _HANDLE, c_uint64, c_void_p, c_size_t, _ERROR],
    "buffer_read": [c_bool, _HANDLE, c_uint64, c_void_p, c_size_t, _ERROR],
    "kernels_load": [_HANDLE, _HANDLE, c_char_p, c_char_p, c_size_t, POINTER(c_char_p), c_bool, _ERROR],
    "kernels_free": [None, _HANDLE],
    "kernels_log": [c_char_p, _HANDLE],
    "kernels_name": [c_char_p, _HANDLE, c_size_t],
    "kernels_variable": [_HANDLE, _HANDLE, c_char_p, _ERROR],
    "launch_new": [_HANDLE, _HANDLE, c_char_p, _ERROR],
    "launch_free": [None, _HANDLE],
    "launch_parameter": [POINTER(Parameter), _HANDLE, c_size_t],
    "launch_pass_buffer": [None, _HANDLE, _HANDLE, c_uint64],
    "launch_pass_null": [None, _HANDLE],
    "launch_pass_value": [None, _HANDLE, c_char_p, c_size_t],
    "launch_pass_local": [None, _HANDLE, c_uint64],
    "launch_seed": [None, _HANDLE, c_uint64],
    "launch_seconds": [None, _HANDLE, c_double],
    "launch_shared_bytes": [None, _HANDLE, c_uint32],
    "launch_run": [c_bool, _HANDLE, POINTER(c_uint32), POINTER(c_uint32), _ERROR],
    "launch_ending": [c_int, _HANDLE],
    "launch_detail": [c_char_p, _HANDLE],
    "launch_finding": [c_char_p, _HANDLE, c_size_t],
    "launch_finding_json": [c_char_p, _HANDLE, c_size_t],
}


def _raising(function: Callable[..., Any]) -> Callable[..., Any]:
    def call(*arguments: object) -> Any:
        handle = c_void_p()
        result = function(*arguments, ctypes.byref(handle))
        if not handle:
            return result
        kind = Unsupported if jit().error_kind(handle) == _UNSUPPORTED else Error
        error = kind(decode(jit().error_message(handle)).removeprefix("error: "), jit().error_line(handle),
                     jit().error_column(handle))
        jit().error_free(handle)
        raise error
    return call


class _Library:
    """Its attributes are the C functions without `lockstep_`. One that can fail raises its error."""

    def __init__(self, file: str, signatures: dict[str, list[Any]]) -> None:
        library = ctypes.CDLL(str(pathlib.Path(__file__).with_name(file)))
        for name, (result, *parameters) in signatures.items():
            function = ctypes.CFUNCTYPE(result, *parameters)(("lockstep_" + name, library))
            setattr(self, name, _raising(function) if _ERROR in parameters else function)


@functools.cache
def jit() -> Any:
    return _Library("liblockstep.so", _JIT)


@functools.cache
def sim() -> Any:
    return _Library("liblockstep-sim.so", _SIM)


def version() -> str:
    return decode(jit().version())


def encode(name: str) -> bytes:
    if "\0" in name:
        raise ValueError(f"{name!r} holds a null character")
    return name.encode(errors="surrogateescape")


def decode(text: bytes) -> str:
    return text.decode(errors="backslashreplace")


def listed(item: Callable[[int, int], Any], handle: int) -> list[Any]:
    """What `item` gives for each index, until that is null."""
    return list(itertools.takewhile(bool, (item(handle, i) for i in itertools.count())))


def free_with(owner: object, free: Callable[..., None], *arguments: object) -> None:
    """Not at exit, when other threads may still use what it frees."""
    weakref.finalize(owner, free, *arguments).atexit = False
