"""Atomic writing of files, and reproducible zip archives."""

import io
import os
import secrets
import shutil
import zipfile
from collections.abc import Mapping
from pathlib import Path

from jupyter_rr.errors import InputError
from jupyter_rr.io.read import expand_user_path

FilePath = str | os.PathLike[str]


def write_atomically(path: FilePath, content: bytes) -> Path:
    """Write `content` to a temporary file and rename it to `path`, so a failure loses nothing."""
    path = expand_user_path(path)
    target = path.resolve()
    temporary = target.parent / f".rr-{secrets.token_hex(8)}.tmp"
    try:
        with temporary.open("xb") as file:
            if target.exists():
                shutil.copymode(target, temporary)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        temporary.replace(target)
    except OSError as error:
        raise InputError(
            f"Could not write {path}: {error.strerror or error}. Nothing was changed. "
            "Choose a file in a directory that exists, is writable and has free space.",
            code="write_failed",
            argument="path",
        ) from error
    finally:
        if temporary.exists():
            temporary.unlink()
    return path


def build_zip(members: Mapping[str, bytes]) -> bytes:
    """Return a zip of `members`. It carries no date, so equal content gives equal bytes."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in members.items():
            member = zipfile.ZipInfo(name)
            member.external_attr = 0o644 << 16
            archive.writestr(member, content, zipfile.ZIP_DEFLATED, compresslevel=1)
    return buffer.getvalue()
