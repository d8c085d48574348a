"""A build from start to end, with its progress on standard error."""

from __future__ import annotations

import compileall
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, as_completed
from functools import partial
from pathlib import Path

from filelock import FileLock, Timeout
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

from atenbind.runtime.builder import extensions, routes, store
from atenbind.runtime.builder.compiler import Compiler
from atenbind.runtime.builder.layout import CPP_FOLDERS, Build, digest
from atenbind.runtime.support.errors import BuildError
from atenbind.runtime.support.paths import GENERATED, PACKAGE, RUNTIME

# Each compiler takes up to about 2 GB.
_MOST_JOBS = 8


def update(build: Build) -> None:
    console = Console(stderr=True, markup=False, highlight=False, soft_wrap=True)
    compiler = Compiler(build)
    compiler.check()
    try:
        build.folder.mkdir(parents=True, exist_ok=True)
        lock = FileLock(build.folder / "lock")
        try:
            lock.acquire(blocking=False)
        except Timeout:
            console.print("atenbind: waiting for another build of the same library")
            lock.acquire()
        try:
            if not build.is_current():
                _rebuild(build, compiler, console)
        finally:
            lock.release()
    except OSError as fault:
        raise BuildError(f"cannot build in {build.cache} (see $ATENBIND_CACHE_DIR): {fault}") from None


def _rebuild(build: Build, compiler: Compiler, console: Console) -> None:
    # Taken first: a source saved during the build must leave the stamp stale.
    stamp = f"{build.fingerprint()} {digest(build.compiler_identity())}\n"
    for leftover in build.folder.glob("*.partial"):
        leftover.unlink()
    console.print(f"atenbind: building against torch {build.torch.version} (a first build takes minutes)")
    # Extensions go first: they are what can run while everything else waits for the precompiled header.
    jobs: dict[str, Callable[[], Path]] = {
        name: partial(compiler.compile_extension, name, extensions.source(build.bindings, name))
        for name in build.extensions
    }
    # A folder is one translation unit, since each costs seconds for torch's templates alone.
    for folder in sorted({source.parent for root in CPP_FOLDERS for source in root.rglob("*.cpp")}):
        jobs[str(folder.relative_to(PACKAGE))] = partial(compiler.compile_cpp, sorted(folder.glob("*.cpp")))
    for source, header in routes.route_headers(build.bindings, routes.installed_operators(build.torch)).items():
        jobs[source.name] = partial(compiler.compile_cpp, [source], header)
    compiled = _run_jobs(jobs, console)
    compiler.link_library([path for name, path in compiled.items() if name not in build.extensions])
    for name in build.extensions:
        compiler.link_extension(name, compiled[name])
    with store.replacing(build.stamp) as partial_stamp:
        partial_stamp.write_text(stamp)
    compiler.prune()
    compile_bytecode(build)


def compile_bytecode(build: Build) -> None:
    """Where Python is told to write no bytecode, it would otherwise parse all the wrappers at every start."""
    ours = (RUNTIME, GENERATED / "python") if build.is_built_in else (build.bindings / "python",)
    for folder in ours:
        compileall.compile_dir(folder, quiet=2)


def _run_jobs(jobs: dict[str, Callable[[], Path]], console: Console) -> dict[str, Path]:
    columns = (BarColumn(), MofNCompleteColumn(), TimeElapsedColumn(), TextColumn("{task.description}", markup=False))
    progress = Progress(*columns, console=console, transient=True, disable=not console.is_terminal)
    pool = ThreadPoolExecutor(min(len(os.sched_getaffinity(0)), _MOST_JOBS))
    try:
        futures = {pool.submit(job): name for name, job in jobs.items()}
        with progress:
            task = progress.add_task("", total=len(jobs))
            for count, future in enumerate(as_completed(futures), 1):
                future.result()
                progress.update(task, advance=1, description=futures[future])
                if not console.is_terminal and (count % 10 == 0 or count == len(jobs)):
                    console.print(f"atenbind: {count} of {len(jobs)} files")
        return {name: future.result() for future, name in futures.items()}
    finally:
        pool.shutdown(cancel_futures=True)
