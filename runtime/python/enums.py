"""The enums of the runtime API, under the path that all generated bindings import: there is one `float32`."""

from atenbind.generated.python.enums import *  # noqa: F403
