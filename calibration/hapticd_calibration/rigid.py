"""Mass and friction of one axis, by least squares on its inverse dynamics.

force = mass × acceleration + viscous × velocity + coulomb × sign(velocity) + offset
"""

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage, signal

from hapticd.errors import InputError
from hapticd.scene.model import Model
from hapticd_calibration.records import Floats

CUTOFF = 10.0  # Hz: above a tracked motion, and below link resonances and encoder noise
SMOOTHING = 3.0  # times the cut-off: the first filter, which must keep reversals sharp
# At rest, friction is not known. A reversal is slow too, but passes sooner.
SLOW = 0.02  # of the top speed
REST = 2  # periods of the first filter
FEWEST_ROWS = 20
BLOCKS = 10  # of the jackknife
LEAST_DISTINCT = 0.05  # the share of a term that the others must be unable to imitate
POOR_RESIDUAL = 0.3


class Rigid(Model):
    """Each `_std` is a standard error."""

    mass: float  # kg
    viscous: float  # N s/m
    coulomb: float  # N
    offset: float  # N
    mass_std: float
    viscous_std: float
    coulomb_std: float
    offset_std: float
    residual: float  # the RMS of the force that is unexplained, over that of its variation
    cutoff_hz: float
    warnings: tuple[str, ...] = ()


def fit_rigid(
    position: Floats,
    force: Floats,
    rate: float,
    *,
    cutoff_hz: float | None = None,
    valid: NDArray[np.bool_] | None = None,
) -> Rigid:
    """`force[i]` acts at the instant of `position[i]`. Samples not `valid` play no part."""
    cutoff = min(CUTOFF, rate / 10) if cutoff_hz is None else cutoff_hz
    if not rate * 1e-5 <= cutoff <= rate / 8:
        raise InputError(
            f"The cut-off is {cutoff:g} Hz. At {rate:g} Hz, give one from {rate * 1e-5:g} to "
            f"{rate / 8:g} Hz."
        )
    valid = np.ones(len(position), bool) if valid is None else np.asarray(valid, bool)
    if not np.shape(position) == np.shape(force) == (len(valid),):
        raise InputError("The position, the force and `valid` must be of one length.")
    stride = int(rate / (2 * cutoff))  # between rows that are nearly independent
    _check_enough(valid, stride, rate)
    position, force = _bridged("position", position, valid), _bridged("force", force, valid)

    rows, used = _equations(position, force, valid, rate, SMOOTHING * cutoff)
    _check_enough(used, stride, rate)
    if abs(np.sign(rows[used, 1]).mean()) > 0.9:
        raise InputError(
            "The motion hardly reverses, so Coulomb friction cannot be told from a constant "
            "force. Record it moving both ways."
        )
    # The equation holds at each instant that is used, so it survives this mask and this filter.
    rows = _low_pass(rows * used[:, None], cutoff, rate)[::stride]
    rows = rows[rows[:, 3] > 0.1]
    terms, target = rows[:, :4], rows[:, 4]
    values, errors = _solve(terms, target)
    variation = target - terms[:, 3] * (target.sum() / terms[:, 3].sum())
    residual = float(np.linalg.norm(target - terms @ values) / np.linalg.norm(variation))
    _check_mass(values[0], errors[0])
    names = ("mass", "viscous", "coulomb", "offset")
    return Rigid(
        **dict(zip(names, values.tolist(), strict=True)),
        **{f"{name}_std": error for name, error in zip(names, errors.tolist(), strict=True)},
        residual=residual,
        cutoff_hz=cutoff,
        warnings=_doubts(values, errors, residual),
    )


def _check_enough(used: NDArray[np.bool_], stride: int, rate: float) -> None:
    if used.sum() < FEWEST_ROWS * stride:
        raise InputError(
            f"There is {used.sum() / rate:.2g} s of usable motion, and the fit needs "
            f"{FEWEST_ROWS * stride / rate:.2g} s. Record for longer."
        )


def _bridged(name: str, values: Floats, valid: NDArray[np.bool_]) -> Floats:
    good = np.asarray(values, float)[valid]
    if not np.isfinite(good).all():
        raise InputError(f"The {name} is not finite throughout. Cut out the gaps.")
    if np.ptp(good) == 0:
        raise InputError(f"The {name} never changes. Check that channel.")
    return np.asarray(np.interp(np.arange(len(valid)), np.flatnonzero(valid), good))


def _low_pass(values: Floats, cutoff: float, rate: float) -> Floats:
    sections = signal.butter(4, cutoff, fs=rate, output="sos")
    return np.asarray(signal.sosfiltfilt(sections, values, axis=0))


def _equations(
    position: Floats, force: Floats, valid: NDArray[np.bool_], rate: float, cutoff: float
) -> tuple[Floats, NDArray[np.bool_]]:
    """The four terms and the force, all filtered alike, and the samples at which they hold."""
    smooth = _low_pass(position - position[0], cutoff, rate)
    velocity = np.gradient(smooth) * rate
    acceleration = np.pad(np.diff(smooth, 2), 1) * rate**2
    direction, force = _low_pass(np.column_stack([np.sign(velocity), force]), cutoff, rate).T
    reach = round(rate / cutoff)  # how far the filter spreads a sample
    settled = ndimage.minimum_filter1d(valid, 4 * reach + 1, mode="constant")
    moving = np.abs(velocity) > SLOW * np.quantile(np.abs(velocity[valid]), 0.99)
    resting = ~ndimage.maximum_filter1d(moving, REST * reach | 1)
    used = settled & ~ndimage.maximum_filter1d(resting, (REST + 1) * reach | 1)
    return np.column_stack([acceleration, velocity, direction, np.ones(len(force)), force]), used


def _solve(terms: Floats, target: Floats) -> tuple[Floats, Floats]:
    """The parameters, and the larger of the textbook's and a block jackknife's errors."""
    scale = np.linalg.norm(terms, axis=0) + np.finfo(float).tiny
    terms = terms / scale
    inflation = np.diag(np.linalg.inv(terms.T @ terms + 1e-12 * np.eye(4)))
    if inflation.max() > LEAST_DISTINCT**-2:
        raise InputError(
            "This motion cannot separate mass, viscous and Coulomb friction. Record one that "
            "accelerates, and moves both ways at several speeds."
        )
    values = np.linalg.lstsq(terms, target)[0]
    variance = inflation * np.sum((target - terms @ values) ** 2) / (len(target) - 4)
    blocks = np.arange(len(target)) * BLOCKS // len(target)
    without = [np.linalg.lstsq(terms[blocks != b], target[blocks != b])[0] for b in range(BLOCKS)]
    variance = np.maximum(variance, (BLOCKS - 1) * np.var(without, axis=0))
    return values / scale, np.sqrt(variance) / scale


def _check_mass(mass: float, error: float) -> None:
    if mass < -4 * error:
        raise InputError(
            f"The mass comes out as {mass:.3g} kg. Check that the force is the one that drives "
            "the axis, and that it has the position's sign."
        )
    if mass <= 4 * error:
        raise InputError(
            f"The mass is not determined ({mass:.2g} ± {error:.2g} kg). Check both channels, "
            "or record a motion that accelerates more."
        )


def _doubts(values: Floats, errors: Floats, residual: float) -> tuple[str, ...]:
    found = [
        f"{name} friction is negative. Check that the force and the position are in step."
        for name, index in (("Viscous", 1), ("Coulomb", 2))
        if values[index] < -2 * errors[index]
    ]
    if residual > POOR_RESIDUAL:
        found.append(
            f"The model leaves {residual:.0%} of the force unexplained, so do not rely on it. "
            "Look for a spring, a contact or noise."
        )
    return tuple(found)
