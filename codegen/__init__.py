"""The generator. Private: use the command line. It imports neither torch, cffi, the runtime nor generated code."""
