"""Checks Python's numbers and arrays against the types of the IR. `what` names a parameter in an error."""
import ctypes
import numbers
import operator
from typing import Any

_NUMPY_NAMES = {"i8": "int8", "i16": "int16", "i32": "int32", "i64": "int64", "half": "float16",
                "float": "float32", "double": "float64", "x86_fp80": "longdouble"}
# By the buffer protocol's letter.
_FLOATS = {"e": "half", "f": "float", "d": "double", "g": "x86_fp80"}
_INTEGERS = set("?bBhHiIlLqQnN")


def mismatch(what: str, wanted: str, value: object) -> TypeError:
    return TypeError(f"{what} needs {wanted}, not {type(value).__name__}")


def integer(what: str, value: Any, bits: int) -> int:
    """Gives the bits of a number that is written signed or unsigned."""
    is_numpy_bool = getattr(value, "dtype", None) == "bool" and value.ndim == 0
    try:
        number = int(value) if is_numpy_bool else operator.index(value)
    except TypeError:
        raise mismatch(what, "an integer", value) from None
    if not -(1 << bits - 1) <= number < 1 << bits:
        raise OverflowError(f"{what} has {bits} bits, too few for {number}")
    return number & (1 << bits) - 1


def real(what: str, value: object) -> float:
    if not isinstance(value, (float, numbers.Real)):
        raise mismatch(what, "a real number", value)
    return float(value)


class _PyBuffer(ctypes.Structure):
    _fields_ = [("buf", ctypes.c_void_p), ("others", ctypes.c_void_p * 9)]


_get_buffer = ctypes.PYFUNCTYPE(ctypes.c_int, ctypes.py_object, ctypes.POINTER(_PyBuffer), ctypes.c_int)(
    ("PyObject_GetBuffer", ctypes.pythonapi))
_release_buffer = ctypes.PYFUNCTYPE(None, ctypes.POINTER(_PyBuffer))(("PyBuffer_Release", ctypes.pythonapi))


class Array:
    """The memory of a NumPy array, or of anything else with the buffer protocol. It stays in place while this
    object lives. `element` is the number that the code takes it to hold, or empty."""

    def __init__(self, what: str, value: Any, element: str = "") -> None:
        try:
            self.view = view = memoryview(value)
        except (TypeError, ValueError):
            raise mismatch(what, "an array", value) from None
        if view.ndim == 0 and view.readonly:
            raise mismatch(what, "an array", value)
        if not view.c_contiguous:
            raise TypeError(f"{what} needs a contiguous array in C order; see numpy.ascontiguousarray")
        if view.format == "O":
            raise TypeError(f"{what} needs an array of numbers, not of Python objects")
        if view.format[0] in ">!":
            raise TypeError(f"{what} needs an array in this machine's byte order")
        # A complex number is two real ones.
        letter = view.format.lstrip("@=<Z")
        held = f"i{8 * view.itemsize}" if letter in _INTEGERS else _FLOATS.get(letter, "")
        is_raw = held == "i8" and not hasattr(value, "dtype")
        if element and held and held != element and not is_raw:
            raise TypeError(f"{what} needs an array of {_NUMPY_NAMES.get(element, element)}, not of "
                            f"{getattr(value, 'dtype', _NUMPY_NAMES[held])}")
        buffer = _PyBuffer()
        _get_buffer(view, buffer, 0)
        self.address: int = buffer.buf or 0
        _release_buffer(buffer)
        self.size = view.nbytes
        self.is_aligned = not held or self.address % (view.itemsize >> ("Z" in view.format)) == 0

    @property
    def _as_parameter_(self) -> ctypes.c_void_p:
        return ctypes.c_void_p(self.address)
