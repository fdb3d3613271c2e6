"""Spares Numba work that kernels do not need. This leans on its internals, so only known releases get it."""

from types import SimpleNamespace
from typing import Any

from llvmlite.binding import parse_assembly
from numba.core.caching import FunctionCache
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler


class _HelperLibrary(JITCodeLibrary):
    """Only ever linked into a kernel, which is then optimised and turned into machine code as a whole."""

    codegen = SimpleNamespace(set_env=lambda name, environment: None)

    def add_ir_module(self, module: Any) -> None:
        """A loop that is merged into a large kernel has to share its registers, and slows down."""
        for function in module.functions:
            if "plaintree" in function.name and function.blocks and "alwaysinline" not in function.attributes:
                function.attributes.add("noinline")
        super().add_ir_module(module)

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class HelperCompiler(Compiler):
    """Numba would otherwise compile a helper again for each helper above it: a third of the whole time."""

    def compile_extra(self, function: Any) -> Any:
        self.state.library = _HelperLibrary(self.state.targetctx.codegen(), function.__name__)
        return super().compile_extra(function)


class _QuickCache(FunctionCache):
    """Loads machine code without first importing all that compiling it would take."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, context)

    def save_overload(self, signature: Any, result: Any) -> None:
        """A kernel is never merged into other code, so its names will do in place of its slow bitcode."""
        names = [function.name for function in result.library.get_defined_functions()]
        stubs = "\n".join(f'define void @"{name}"() {{ ret void }}' for name in names)
        result.library._shared_module = parse_assembly(stubs)
        super().save_overload(signature, result)


def enable_caching(dispatcher: Any) -> None:
    dispatcher._cache = _QuickCache(dispatcher.py_func)
