"""Reading zip files that may be damaged or hostile."""

import zipfile

SPARE_BYTES = 16 * 2**20
MAX_EXPANSION = 4


def check_archive(archive: zipfile.ZipFile, most_bytes: int) -> None:
    """Raise ValueError, before unpacking anything, if the archive would unpack to over `most_bytes`."""
    members = archive.infolist()
    if any(each.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for each in members):
        raise ValueError("it is compressed by another method than Deflate")  # others can expand without limit
    if (total := sum(each.file_size for each in members)) > most_bytes:
        raise ValueError(f"it unpacks to {total:,} bytes, over the limit of {most_bytes:,}")


def unpacked_limit(packed_bytes: int) -> int:
    """The largest plausible unpacked size of a zip of weights, which hardly compress."""
    return MAX_EXPANSION * packed_bytes + SPARE_BYTES


def read_member(archive: zipfile.ZipFile, name: str) -> bytes:
    """Read one file from a zip. Unlike `archive.read`, this stops at the size that the zip declares."""
    with archive.open(name) as member:
        return member.read(archive.getinfo(name).file_size)
