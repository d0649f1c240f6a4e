"""The command line of a suite of parts, and the setting that each part is given."""

import argparse
import multiprocessing
import os
import shutil
import sys
import tempfile
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from pkgutil import resolve_name


@dataclass(frozen=True, slots=True)
class Setting:
    data: Path
    peers: str
    work: Path
    scratch: Path
    """An empty folder, which is removed when the part ends."""
    scale: float = 1
    seed: int = 0
    dev: bool = False
    """Whether to use the part of a data set that is for tuning, and not the held-out part."""

    def sized(self, full: int, least: int = 1) -> int:
        """The size of an input at this run's scale."""
        return max(least, round(full * self.scale))

    def kept(self, name: str, make: Callable[[Path], object]) -> Path:
        """A file or folder that is made once, and kept for later runs if it was finished."""
        if not (path := self.work / name).exists():
            with tempfile.TemporaryDirectory(dir=self.work) as folder:
                make(draft := Path(folder, name))
                draft.rename(path)
        return path

    def fresh(self, name: str) -> Path:
        """A path in the scratch folder, at which there is nothing."""
        if (path := self.scratch / name).is_dir():
            shutil.rmtree(path)
        path.unlink(missing_ok=True)
        return path


def main(package: str, about: str | None, modules: Mapping[str, str]) -> None:
    """Run the parts that the user names. `modules` lists those of each module of the package.

    Each has a process of its own, so that neither its memory nor its failure affects the next.
    """
    parts = {part: module for module, names in modules.items() for part in names.split()}
    options = _arguments(about, list(parts))
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    # Without compiled bytecode, every start of a process would be several times too slow.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    options.work.mkdir(parents=True, exist_ok=True)
    failed, began = [], time.perf_counter()
    for name in options.only:
        print(f"\n## {name}", flush=True)
        start = time.perf_counter()
        with tempfile.TemporaryDirectory(dir=options.work) as scratch:
            places = options.data, options.peers, options.work, Path(scratch)
            setting = Setting(*places, options.scale, options.seed, options.dev)
            process = multiprocessing.get_context("spawn").Process(
                target=_run, args=(f"{package}.{parts[name]}:{name}", setting)
            )
            process.start()
            process.join()
        if process.exitcode:
            failed.append(name)
        ending = "**FAILED** after" if process.exitcode else "took"
        print(f"\n`{name}` {ending} {time.perf_counter() - start:.0f} s.", flush=True)
    print(f"\nAll parts took {(time.perf_counter() - began) / 60:.1f} minutes.")
    sys.exit(f"These failed: {' '.join(failed)}" if failed else 0)


def _run(part: str, setting: Setting) -> None:
    resolve_name(part)(setting)


def _arguments(about: str | None, parts: list[str]) -> argparse.Namespace:
    def absolute(text: str) -> Path:
        return Path(text).resolve()

    parser = argparse.ArgumentParser(description=about)
    add = parser.add_argument
    add("data", type=absolute, metavar="DATA", help="the folder of public data sets")
    peers = "a Python that has the packages of benchmarks/peers/requirements.txt"
    add("--peers", default=sys.executable, metavar="PYTHON", help=peers)
    add("--only", nargs="+", choices=parts, default=parts, metavar="NAME", help=", ".join(parts))
    work = "where generated inputs are kept (default: %(default)s)"
    add("--work", type=absolute, default="build/benchmarks", metavar="DIR", help=work)
    add("--scale", type=float, default=1, help="multiplies the sizes of timed inputs, for a trial")
    add("--seed", type=int, default=7411, help="of the matrix's inputs (default: %(default)s)")
    add("--dev", action="store_true", help="use the pages and pictures that are for tuning")
    return parser.parse_args()
