"""WAV files. A channel is a share of full scale, which has no physical unit."""

import io
import warnings
from pathlib import Path

import numpy as np
from scipy.io import wavfile

from hapticd.tables.block import Block
from hapticd.tables.channels import Channel, check_size, content, guarded, tabled
from hapticd.tables.headings import Heading
from hapticd.tables.units import FULL_SCALE


def read_wav(path: Path) -> list[Block]:
    with guarded(path, "a WAV file"), warnings.catch_warnings(record=True, action="always") as said:
        rate, samples = wavfile.read(io.BytesIO(content(path)))
        check_size(path, samples.size)
        step, values = 1 / rate, np.atleast_2d(samples.T).astype(np.float64, order="C")
    cut = any("EOF" in str(each.message) for each in said)
    notes = ["The file is cut short, and is read as far as it goes."] * cut
    if samples.dtype.kind != "f":  # The library puts 24 bits at the top of 32; 8 are unsigned.
        values /= 2.0 ** (8 * samples.itemsize - 1)
        values -= samples.dtype.kind == "u"
        if clipped := np.count_nonzero(values >= 1 - 2.0**-15) + np.count_nonzero(values == -1):
            notes.append(f"{clipped:,} sample(s) are at full scale, and may be clipped.")
    return tabled(path, (Channel(Heading("", "", FULL_SCALE), v, step) for v in values), notes)
