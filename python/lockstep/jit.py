"""Compiles LLVM IR for this process, and calls it."""
import ctypes
import dataclasses
import functools
import os
import pathlib
import re
import threading
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from . import _values
from ._library import decode, encode, free_with, jit, listed

_SCALARS: dict[str, Any] = {
    "i1": ctypes.c_uint8, "i8": ctypes.c_int8, "i16": ctypes.c_int16, "i32": ctypes.c_int32,
    "i64": ctypes.c_int64, "u8": ctypes.c_uint8, "u16": ctypes.c_uint16, "u32": ctypes.c_uint32,
    "u64": ctypes.c_uint64, "float": ctypes.c_float, "double": ctypes.c_double,
    "x86_fp80": ctypes.c_longdouble, "ptr": ctypes.c_void_p}
_POINTERS = (ctypes.c_void_p, ctypes.c_char_p, ctypes._Pointer, ctypes.CFUNCTYPE(None).__base__,
             type(ctypes.byref(ctypes.c_int())))


def _pointer(what: str, value: object, element: str = "", may_write: bool = False) -> object:
    if value is None or isinstance(value, _POINTERS) or isinstance(value, Function):
        return value
    array = _values.Array(what, value, element)
    if may_write and array.view.readonly:
        raise TypeError(f"{what} may be written, and this {type(value).__name__} is read-only")
    if not array.is_aligned:
        raise TypeError(f"{what} needs an array that is aligned for its elements")
    return array


def _passed_as(spelling: str) -> str:
    """The type of the IR, from that of an outline."""
    return "ptr" if spelling.endswith(("*", "ptr")) else spelling


def _converter(what: str, spelling: str) -> Callable[[object], object]:
    if _passed_as(spelling) == "ptr":
        element = spelling.removeprefix("const ").removesuffix("ptr").removesuffix("*")
        return functools.partial(_pointer, what, element=element, may_write=not spelling.startswith("const "))
    if spelling[0] in "iu":
        return functools.partial(_values.integer, what, bits=int(spelling[1:]))
    return functools.partial(_values.real, what)


def _result(spelling: str, value: Any) -> Any:
    return bool(value & 1) if spelling == "i1" else ctypes.c_void_p(value) if spelling == "ptr" else value


def _adapter(address: int, convention: str, result: str, parameters: list[str]) -> "Module":
    """ctypes knows neither LLVM's other conventions nor how it returns a struct. This stores the result."""
    def declared(spelling: str) -> str:
        extension = {"i1": " zeroext", "i8": " signext", "i16": " signext"}.get(spelling, "")
        return f"i{spelling[1:]} zeroext" if spelling[0] == "u" else spelling + extension

    result = re.sub("^u", "i", result)
    arguments = ", ".join(f"{declared(spelling)} %a{i}" for i, spelling in enumerate(parameters))
    call = f"call {convention} {result} @callee({arguments})"
    body = call if result == "void" else f"%r = {call}\n store {result} %r, ptr %out"
    return compile(f"declare {convention} {result} @callee({arguments})\n"
                   f"define void @adapter(ptr %out{', ' if arguments else ''}{arguments}) "
                   f"{{\n {body}\n ret void }}", symbols={"callee": address})


class Function:
    """A compiled function, which keeps its module alive. Other threads run while it does."""

    def __init__(self, module: "Module", name: str, signature: str) -> None:
        self.module = module
        self.name = name
        self.signature = signature
        self.address = module.address(name)
        convention, result, words = re.findall(r"^(\w+cc |)(.*?) \((.*)\)$", signature)[0]
        parameters = words.split(", ") if words else []
        passed = [_passed_as(spelling) for spelling in parameters]
        self._type = (convention, result, passed)
        self._is_struct = result.startswith("{")
        self._results = [] if result == "void" else result.strip("{ }").split(", ")
        if any(spelling not in _SCALARS for spelling in passed + self._results):
            raise TypeError(f"Python cannot call @{name}, which is {signature}; pass numbers and pointers")
        self._converters = [_converter(f"parameter {i} of @{name}", spelling)
                            for i, spelling in enumerate(parameters)]
        types = [_SCALARS[spelling] for spelling in passed]
        self._out: Any = None
        if convention or self._is_struct:
            fields = [(f"f{i}", _SCALARS[spelling]) for i, spelling in enumerate(self._results)]
            self._out = type("Results", (ctypes.Structure,), {"_fields_": fields})
            self._adapter = _adapter(self.address, convention, result, passed)
            self._call = ctypes.CFUNCTYPE(None, ctypes.c_void_p, *types)(self._adapter.address("adapter"))
        else:
            self._call = ctypes.CFUNCTYPE(_SCALARS.get(result), *types)(self.address)

    def __call__(self, *arguments: object) -> Any:
        if len(arguments) != len(self._converters):
            raise TypeError(f"@{self.name} takes {len(self._converters)} arguments, not {len(arguments)}: "
                            f"{self.signature}")
        converted = [convert(argument) for convert, argument in zip(self._converters, arguments)]
        if self._out is None:
            result = self._call(*converted)
            return _result(self._results[0], result) if self._results else None
        out = self._out()
        self._call(ctypes.byref(out), *converted)
        results = tuple(_result(spelling, getattr(out, f"f{i}")) for i, spelling in enumerate(self._results))
        return results if self._is_struct else results[0] if results else None

    @property
    def _as_parameter_(self) -> ctypes.c_void_p:
        return ctypes.c_void_p(self.address)

    def __repr__(self) -> str:
        return f"<lockstep.Function @{self.name}: {self.signature}>"


@dataclasses.dataclass(frozen=True)
class Symbol:
    """Something that a module exports. `type` is as the IR spells it, and `size` a variable's bytes."""
    type: str
    size: int
    is_function: bool
    is_constant: bool
    is_thread_local: bool


class Module:
    """What `compile` gives. Its code and data live as long as it, or one of its functions, does."""

    def __init__(self, handle: int, code: bytes, uses: list[object]) -> None:
        self._handle = handle
        self._code = code
        self._uses = uses
        self._signatures: dict[str, str] = {}
        self._lock = threading.Lock()
        free_with(self, jit().module_free, handle)

    @functools.cached_property
    def _outline(self) -> int:
        outline: int = jit().outline_read(self._code, len(self._code))
        free_with(self, jit().outline_free, outline)
        return outline

    def function(self, name: str) -> Function:
        """Raises the reason if the function, or anything that it can reach, cannot run."""
        jit().module_supports(self._handle, encode(name))
        with self._lock:
            if name not in self._signatures:
                self._signatures[name] = decode(jit().outline_function(self._outline, encode(name)))
        return Function(self, name, self._signatures[name])

    @functools.cached_property
    def symbols(self) -> Mapping[str, Symbol]:
        exports = (pointer.contents for pointer in listed(jit().module_symbol, self._handle))
        return {decode(it.name): Symbol(decode(it.type), it.size, it.is_function, it.is_constant,
                                        it.is_thread_local) for it in exports}

    def variable(self, name: str, ctype: Any) -> Any:
        """The variable as an object of that ctypes type, which keeps the module alive."""
        address = self.address(name)
        symbol = self.symbols.get(name)
        if symbol is None or symbol.is_function:
            raise TypeError(f"@{name} is not an exported variable")
        is_float = ctype in (ctypes.c_float, ctypes.c_double, ctypes.c_longdouble)
        is_misread = symbol.type in _SCALARS and is_float != (symbol.type in ("float", "double", "x86_fp80"))
        if is_misread or symbol.size != ctypes.sizeof(ctype):
            raise TypeError(f"@{name} is {symbol.type}, not {ctype.__name__}")
        variable = ctype.from_address(address)
        variable._module = self
        return ctype.from_buffer_copy(variable) if symbol.is_constant else variable

    def replace(self, name: str, function: Function) -> None:
        """Sends all later calls of a `replaceable` function to one of the same type. Calls that have begun go
        on, so this module keeps every replacement alive."""
        old = self.function(name)
        if function._type != old._type:
            raise TypeError(f"@{name} is {old.signature}, not {function.signature}")
        jit().module_replace(self._handle, encode(name), None, function)
        self._uses.append(function)

    def address(self, name: str) -> int:
        """Of a function or variable. It does not keep the module alive."""
        address: int = jit().module_address(self._handle, encode(name))
        return address


def _code_of(source: object) -> bytes:
    if isinstance(source, os.PathLike):
        return pathlib.Path(source).read_bytes()
    if isinstance(source, (bytes, bytearray, memoryview)):
        return bytes(source)
    is_llvmlite = any(kind.__module__.startswith("llvmlite.") for kind in type(source).__mro__)
    if isinstance(source, str) or is_llvmlite:
        return str(source).encode()
    raise _values.mismatch("compile", "text, bitcode, a path or an llvmlite module", source)


def compile(source: object, *, symbols: Mapping[str, object] | None = None, link: Iterable[Module] = (),
            process_symbols: bool = False, optimise: bool = True, lazy: bool = False, target: str = "host",
            threads: int = 1, cache: str | os.PathLike[str] | None = None, cache_limit: int | None = None,
            replaceable: Iterable[str] = (), debugger: bool = False, profiler: bool = False) -> Module:
    """Compiles text, bitcode, the file at a `pathlib.Path`, or an llvmlite module, and runs its constructors.

    `symbols` offers the code addresses, functions of ctypes or Lockstep, and arrays, by name. The other
    options are those of lockstep/jit.h.
    """
    code = _code_of(source)
    uses: list[object] = []
    library = jit()
    options = library.options_new()
    try:
        if isinstance(source, os.PathLike):
            library.options_file_name(options, os.fsencode(source))
        for name, symbol in (symbols or {}).items():
            uses.append(symbol if isinstance(symbol, int) else _pointer(f"the symbol {name}", symbol))
            library.options_define_data(options, encode(name), uses[-1])
        for module in link:
            uses.append(module)
            library.options_link(options, module._handle)
        for name in [replaceable] if isinstance(replaceable, str) else replaceable:
            library.options_replaceable(options, encode(name))
        if cache is not None:
            library.options_cache_folder(options, encode(os.fspath(cache)))
        if cache_limit is not None:
            library.options_cache_limit(options, cache_limit)
        library.options_process_symbols(options, process_symbols)
        library.options_optimise(options, optimise)
        library.options_lazy(options, lazy)
        library.options_target(options, encode(target))
        library.options_threads(options, threads)
        library.options_debugger(options, debugger)
        library.options_profiler(options, profiler)
        return Module(library.compile(code, len(code), options), code, uses)
    finally:
        library.options_free(options)
