"""What we read from shared libraries, and the changes to them that no linker option makes."""

from __future__ import annotations

import importlib.metadata
import os
import subprocess
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from elftools.elf.constants import SH_FLAGS
from elftools.elf.elffile import ELFFile

from atenbind.runtime.support.errors import BuildError

# Where st_info lies in a 64-bit symbol, and its upper half for a weak one.
_INFO_OFFSET = 4
_WEAK = 0x20
_CHUNK = 1 << 22


class Dependencies(NamedTuple):
    needed: list[str]
    run_paths: list[Path]


def dependencies(library: Path) -> Dependencies:
    with library.open("rb") as file:
        tags = _dynamic_tags(ELFFile(file))
    lists = [getattr(tag, "runpath", None) or getattr(tag, "rpath", "") for tag in tags]
    entries = [entry.replace("${ORIGIN}", "$ORIGIN") for text in lists for entry in text.split(":") if entry]
    return Dependencies(
        [tag.needed for tag in tags if tag["d_tag"] == "DT_NEEDED"],
        [Path(entry.replace("$ORIGIN", str(library.parent))) for entry in entries],
    )


def weaken_libtorch_references(library: Path) -> None:
    """Lets the library load beside any libtorch, so that its loading.cpp can say that it is the wrong one.

    Done after linking, which must still fail on a symbol that is not there.
    """
    with library.open("r+b") as file:
        table: Any = ELFFile(file).get_section_by_name(".dynsym")
        for index, symbol in enumerate(list(table.iter_symbols())):
            if symbol["st_shndx"] == "SHN_UNDEF" and symbol.name.startswith(("_Z", "aoti_torch_")):
                position = table["sh_offset"] + index * table["sh_entsize"] + _INFO_OFFSET
                file.seek(position)
                kind = file.read(1)[0] & 0x0F
                file.seek(position)
                file.write(bytes([_WEAK | kind]))


def patchelf() -> Path:
    """The program that the patchelf package installed, which is on PATH only while its environment is activated."""
    for package in importlib.metadata.distributions(name="patchelf"):
        for file in package.files or ():
            if file.match("bin/patchelf"):
                return Path(file.locate())
    raise BuildError("patchelf is not installed: pip install patchelf")


def set_run_path(library: Path, folders: Iterable[str | Path], pinned: Sequence[str] = ()) -> None:
    """The library then needs the `pinned` ones too, and looks in `folders` before $LD_LIBRARY_PATH if there are any."""
    for name in pinned:
        if name not in dependencies(library).needed:
            _patch(library, "--add-needed", name)
    _patch(library, *["--force-rpath"] * bool(pinned), "--set-rpath", ":".join(dict.fromkeys(map(str, folders))))


def _patch(library: Path, *arguments: str) -> None:
    done = subprocess.run([patchelf(), *arguments, library], capture_output=True, text=True, errors="replace")
    if done.returncode:
        raise BuildError(f"patchelf failed on {library}: {done.stderr.strip()}")


def copy_stripped(source: Path, target: Path) -> None:
    """Copies a library without its symbol table and debugging information.

    `strip` is missing where there is no compiler, and lays the file out anew. Here every byte that is loaded keeps its
    offset, so what is dropped from the middle of a file becomes a hole.
    """
    with source.open("rb") as old, target.open("wb") as new:
        parsed: Any = ELFFile(old)
        for segment in parsed.iter_segments("PT_LOAD"):
            start, end = segment["p_offset"], segment["p_offset"] + segment["p_filesz"]
            old.seek(start)
            new.seek(start)
            for position in range(start, end, _CHUNK):
                new.write(old.read(min(_CHUNK, end - position)))

        # The linker reads the section headers, and symbols refer to them by number, so a dropped one is left blank.
        headers = [section.header for section in parsed.iter_sections()]
        names = parsed.get_section(parsed["e_shstrndx"])
        text = names.data()
        headers[parsed["e_shstrndx"]]["sh_offset"] = new.seek(0, os.SEEK_END)
        new.write(text)
        parsed.header["e_shoff"] = new.seek(-new.tell() % 8, os.SEEK_CUR)
        for number, header in enumerate(headers):
            is_kept = header["sh_flags"] & SH_FLAGS.SHF_ALLOC or number == parsed["e_shstrndx"]
            new.write(parsed.structs.Elf_Shdr.build(header) if is_kept else bytes(parsed["e_shentsize"]))
        new.seek(0)
        new.write(parsed.structs.Elf_Ehdr.build(parsed.header))


def _dynamic_tags(parsed: ELFFile) -> list[Any]:
    segments: Any = parsed.iter_segments("PT_DYNAMIC")
    return [tag for segment in segments for tag in segment.iter_tags()]
