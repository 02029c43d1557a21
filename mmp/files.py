"""Saved files: writing one so that nobody sees half of it, and knowing one when it is read."""

import os
import uuid
from pathlib import Path
from typing import Any


def write_whole(path: str | Path, content: str | bytes) -> None:
    """Replace ``path`` with ``content`` in one step, or leave it as it was."""
    path = Path(path).resolve()
    draft = path.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        with draft.open("wb") as file:
            file.write(content.encode() if isinstance(content, str) else content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        raise OSError(f"{path}: cannot be written: {error.strerror}") from None
    finally:
        if draft.exists():
            draft.unlink()


def check_format(document: Any, name: str, newest: int) -> None:
    """Refuse what is not in this format, or is in a version that a later release wrote."""
    if not isinstance(document, dict) or document.get("format") != name:
        raise ValueError(f'not a saved {name.removeprefix("mmp-")}: "format" is not "{name}"')
    if type(version := document.get("version")) is not int or not 1 <= version <= newest:
        raise ValueError(f"format version {version!r} is unknown; this mmp reads up to {newest}")
