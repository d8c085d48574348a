"""Build with: atenbind run setup.py build_ext --inplace"""

from setuptools import setup
from torch.utils.cpp_extension import BuildExtension
from torch_npu.utils.cpp_extension import NpuExtension

setup(
    name="overlap",
    py_modules=[],
    ext_modules=[NpuExtension("overlap", ["overlap.cpp"], extra_compile_args=["-O0", "-g0"])],
    cmdclass={"build_ext": BuildExtension.with_options(no_python_abi_suffix=True, use_ninja=False)},
)
