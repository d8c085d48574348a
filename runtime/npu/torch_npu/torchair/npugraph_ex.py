"""The package npugraph_ex: torchair's backend in the mode that captures graphs, with options that have flat names."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from atenbind.runtime.npu.torch_npu.torchair import backend, config
from atenbind.runtime.support import errors


class CompilerConfig(config.CompilerConfig):
    def __init__(self) -> None:
        super().__init__()
        self.mode = "npugraph_ex"


def _process_kwargs_options(compiler_config: CompilerConfig, kwargs: Mapping[str, Any]) -> None:
    config.set_flat(compiler_config, kwargs.get("options"))


def get_npu_backend(
    *, compiler_config: CompilerConfig | None = None, custom_decompositions: Mapping[Any, Any] = {}
) -> Callable[..., Any]:
    chosen = CompilerConfig() if compiler_config is None else compiler_config
    return backend.get_npu_backend(compiler_config=chosen, custom_decompositions=custom_decompositions)


def _converts(*arguments: object) -> None:
    raise errors.NotImplementedError(
        "this is a step of the vendor's graph converter, which the simulator does not have"
    )


# vllm-ascend imports or replaces these parts of that converter. The simulator never calls them.
_is_symlist = _unpack_meta_list = _converts


class _NpuFxCompiler:
    _get_compiled_gm = _converts


class _NpuGraphConverter:
    _unpack_npu = _converts
