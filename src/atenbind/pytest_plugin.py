"""`pytest --npu-sim`. Without the flag this does nothing, and imports nothing more."""

from __future__ import annotations

import pytest


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.getgroup("atenbind").addoption(
        "--npu-sim", action="store_true", help="supply torch_npu and torch.npu from atenbind's simulated NPU"
    )


def _install() -> None:
    from atenbind import torch_npu
    from atenbind.runtime.support.errors import Error

    try:
        torch_npu.install()
    except Error as fault:
        raise pytest.UsageError(f"--npu-sim: {fault}") from None


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    # A conftest.py may import torch_npu, and is loaded before pytest_configure.
    if early_config.known_args_namespace.npu_sim:
        _install()


def pytest_configure(config: pytest.Config) -> None:
    if config.getoption("npu_sim"):
        _install()


def pytest_report_header(config: pytest.Config) -> list[str]:
    if not config.getoption("npu_sim"):
        return []
    from atenbind import npu

    return [f"npu: {npu.device_count()} simulated by atenbind, races: {npu.get_race_mode()}"]
