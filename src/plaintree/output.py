"""Writing a file so that it is never seen half written."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from plaintree.errors import SettingError

FilePath = str | os.PathLike[str]

STANDARD_STREAM = "-"


@contextmanager
def replacing(path: FilePath) -> Iterator[Path]:
    """Give a temporary path to write to, which takes the place of `path` if all goes well."""
    try:
        if Path(path).exists() and not Path(path).is_file():  # A device or a pipe cannot be replaced.
            yield Path(path)
        else:
            with _stand_in(Path(path).resolve()) as temporary:
                yield temporary
    except OSError as error:
        raise type(error)(error.errno, error.strerror, os.fspath(path)) from None


@contextmanager
def _stand_in(target: Path) -> Iterator[Path]:
    temporary = target.with_name(f".{os.urandom(6).hex()}.{target.name[-60:]}")
    temporary.touch(exist_ok=False)
    try:
        yield temporary
        with temporary.open("r+b") as written:
            os.fsync(written.fileno())
        if target.exists():
            shutil.copymode(target, temporary)
        os.replace(temporary, target)
    finally:
        temporary.unlink(missing_ok=True)


def write_text(path: FilePath, text: str) -> None:
    with replacing(path) as temporary:
        temporary.write_text(text, encoding="utf-8", newline="\n")


def check_output(output: Path | None, *inputs: Path | None) -> None:
    """Refuse, before any long work, an output that cannot be written or that would replace an input."""
    if output is None:
        return
    if output.is_dir():
        raise SettingError(f"{output} is a folder. Name a file to write.")
    if not output.parent.is_dir():
        raise SettingError(f"{output} cannot be written: there is no folder {output.parent}.")
    if output.is_file() and any(source and _is_read_from(output, source) for source in inputs):
        raise SettingError(f"{output} is also an input, and would be overwritten. Name another file.")
    needed = [output] if output.exists() else []
    if output.is_file() or not needed:
        needed.append(output.resolve().parent)
    if not all(os.access(path, os.W_OK) for path in needed):
        raise SettingError(f"{output} cannot be written: it or its folder is read-only.")


def _is_read_from(output: Path, source: Path) -> bool:
    try:
        return os.path.samestat(
            output.stat(), os.fstat(0) if str(source) == STANDARD_STREAM else source.stat()
        )
    except OSError:
        return False
