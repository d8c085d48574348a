from . import compiler_config
