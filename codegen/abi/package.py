"""The names under which a folder of bindings is published, and by whom."""

from __future__ import annotations

from dataclasses import dataclass, field

OUR_NAME = "atenbind"


@dataclass(frozen=True, slots=True)
class Package:
    crate: str = OUR_NAME
    links: str = OUR_NAME
    go_module: str = OUR_NAME
    opam: str = OUR_NAME
    java_package: str = OUR_NAME
    csharp_namespace: str = OUR_NAME.title()
    # What registries show. Packages that differ only in these have the same code.
    authors: str = field(default="The atenbind developers", compare=False)
    repository: str = field(default="", compare=False)
    license: str = field(default="", compare=False)

    @property
    def library(self) -> str:
        """The name for the linker, pkg-config and CMake.

        It follows `links`, so that two crates in one program get a library each. The prefix keeps it apart from the
        user's library of operators, which is likely to bear the bare name.
        """
        return self.links if self.links.startswith(OUR_NAME) else f"{OUR_NAME}-{self.links}"
