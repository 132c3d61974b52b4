"""Compiles LLVM IR and calls it, and runs GPU kernels on a simulator that checks them."""
from ._library import Error, Unsupported, version
from .gpu import Device, Finding, KernelError, Kernels, Local, Unset
from .jit import Function, Module, Symbol, compile

__version__ = version()
__all__ = ["Device", "Error", "Finding", "Function", "KernelError", "Kernels", "Local", "Module", "Symbol",
           "Unset", "Unsupported", "compile"]
