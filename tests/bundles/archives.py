"""Archives and folders from a mapping of paths to contents."""

import io
import stat
import tarfile
import zipfile
from dataclasses import dataclass


@dataclass(frozen=True)
class Link:
    target: str


def _bytes(content):
    return content if isinstance(content, bytes) else f"{content}\n".encode()


def tar_of(files, compression="gz"):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode=f"w:{compression}") as archive:
        for name, content in files.items():
            member, data = tarfile.TarInfo(name), b""
            if isinstance(content, Link):
                member.type, member.linkname = tarfile.SYMTYPE, content.target
            else:
                member.size = len(data := _bytes(content))
            archive.addfile(member, io.BytesIO(data))
    return buffer.getvalue()


def zip_of(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in files.items():
            member = zipfile.ZipInfo(name)
            member.external_attr = (stat.S_IFLNK if isinstance(content, Link) else stat.S_IFREG | 0o644) << 16
            archive.writestr(member, content.target if isinstance(content, Link) else _bytes(content))
    return buffer.getvalue()


def write(path, files):
    """Write a zip, a compressed tar or a folder, as the path's suffix says."""
    if path.suffix in (".zip", ".gz", ".xz", ".bz2"):
        path.write_bytes(zip_of(files) if path.suffix == ".zip" else tar_of(files, path.suffix[1:]))
        return path
    for name, content in files.items():
        (file := path / name.lstrip("/")).parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, Link):
            file.symlink_to(content.target)
        else:
            file.write_bytes(_bytes(content))
    return path
