"""Whether a texture, stroked at some speed, is within what a device can show."""

import math
from collections.abc import Iterator

from hapticd.scene.profile import Profile
from hapticd.scene.texture import Texture

USUAL_SPEED = 0.06  # m/s
HALF = 0.477  # where erfc is a half


def beyond(texture: Texture, profile: Profile, rate: float, speed: float) -> Iterator[str]:
    """Each way in which it is not, as the end of a sentence about the texture."""
    figures, step = texture.intended(), profile.resolution
    length, height = texture.correlation_length, figures.height_std or 0.0
    if texture.model == "thesis" or not (height or figures.friction_std):
        return
    # A Gaussian correlation has the share erfc(pi f length / speed) of its variance above f.
    highest = min(profile.bandwidth or math.inf, rate / 2)
    if (share := math.erfc(math.pi * highest * length / speed)) > 0.5:
        what = "half the rate" if highest == rate / 2 else f"the flat band of {profile.name}"
        yield (
            f"at {speed * 1e3:g} mm/s has {share:.0%} of its variation above {what}, "
            f"{highest:.0f} Hz, where it is distorted. Half of it fits at "
            f"{math.pi * highest * length / HALF * 1e3:.2g} mm/s."
        )
    if length < step:
        yield (
            f"has a correlation length of {length * 1e6:.2g} µm, finer than the encoder's step of "
            f"{step * 1e6:.0f} µm, so it is felt as noise."
        )
    if 0 < height < step / math.sqrt(12):
        yield (
            f"has a height deviation of {height * 1e6:.2g} µm, less than the noise of the "
            f"encoder's {step * 1e6:.0f} µm steps."
        )
