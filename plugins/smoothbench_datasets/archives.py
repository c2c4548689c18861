"""The arrays of an .npz archive, whose sizes are checked before anything is unpacked."""

import math
import zipfile
import zlib
from collections.abc import Collection
from pathlib import Path
from typing import IO, Any

from numpy.lib import format as npy
from numpy.typing import NDArray

from smoothbench_datasets.own_data import MAX_BYTES

MAX_RATIO = 1000
"""Deflate packs a run of zeros 1,030 times. Data that is one part in 30,000 anything else stays below this."""
ANY_RATIO_BYTES = 2**28


def read_arrays(path: Path, wanted: Collection[str]) -> tuple[dict[str, NDArray[Any]], list[str]]:
    """The wanted arrays that the archive holds, and the names of its others."""
    try:
        with zipfile.ZipFile(path) as archive:
            members = {member.filename.removesuffix(".npy"): member for member in archive.infolist()}
            chosen = {key: member for key, member in members.items() if key in wanted}
            _check_size(sum(member.file_size for member in chosen.values()), path.stat().st_size)
            arrays = {}
            for key, member in chosen.items():
                with archive.open(member) as file:
                    _check_header(file, key, member.file_size)
                    file.seek(0)
                    arrays[key] = npy.read_array(file, allow_pickle=False)
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise ValueError(f"it is not a sound .npz archive ({error})") from error
    return arrays, [key for key in members if key not in chosen]


def _check_size(unpacked: int, packed: int) -> None:
    if unpacked > MAX_BYTES:
        raise ValueError(f"it unpacks to {unpacked / 2**30:,.0f} GiB, and the limit is {MAX_BYTES // 2**30} GiB")
    if unpacked > max(ANY_RATIO_BYTES, MAX_RATIO * packed):
        raise ValueError(
            f"it unpacks to {unpacked // packed:,} times its size, and the limit is {MAX_RATIO:,}; "
            "if it is sound, save it uncompressed, with numpy.savez"
        )


def _check_header(file: IO[bytes], key: str, size: int) -> None:
    """NumPy allocates what the header promises before it reads a byte."""
    read_header = npy.read_array_header_1_0 if npy.read_magic(file) == (1, 0) else npy.read_array_header_2_0
    shape, _, dtype = read_header(file)
    if dtype.hasobject:
        raise ValueError(f"{key} holds Python objects, which are never unpickled; save an array of numbers or text")
    if not dtype.itemsize or math.prod(shape) * dtype.itemsize > size:
        raise ValueError(f"{key} is cut off: {size:,} bytes cannot hold its shape {shape}")
