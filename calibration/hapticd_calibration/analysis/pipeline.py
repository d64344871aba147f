"""The steps of an analysis, in order."""

from collections.abc import Mapping

import numpy as np
from scipy import ndimage

from hapticd.base.errors import InputError
from hapticd_calibration.analysis.checks import check
from hapticd_calibration.analysis.distortion import find_distortion
from hapticd_calibration.analysis.lumped import check_given, fit_lumped
from hapticd_calibration.analysis.modes import find_modes, pure_delay, standard_error
from hapticd_calibration.analysis.order import best_fit
from hapticd_calibration.analysis.rational import Fit
from hapticd_calibration.analysis.response import COHERENT, Estimate, estimate
from hapticd_calibration.analysis.spectra import transform
from hapticd_calibration.analysis.uneven import evened
from hapticd_calibration.records import Floats, Record
from hapticd_calibration.results import Analysis, Distortion, Histogram, Parameter, Response

POOR_FIT = 3  # times the noise's power
DELAY_DOUBT = 0.25  # samples; a zero or pole far above the band looks just like a delay


def analyze(
    record: Record,
    *,
    given: Mapping[Parameter, float] | None = None,
    band: tuple[float, float] | None = None,
) -> Analysis:
    """`given` holds known lumped parameters, and `band` limits the analysis, in Hz."""
    check_given(given or {})
    hertz = record.rate / (2 * np.pi)
    low, high = (band[0] / hertz, band[1] / hertz) if band else (0, np.pi)
    try:
        check(record, band)
        record = evened(record)
        spectra = transform(record)
        lines = estimate(spectra, low, high)
    except InputError as error:
        raise InputError(
            error, *(f" {why}" for why in record.spoiled), where=record.source
        ) from None
    with np.errstate(all="ignore"):  # a trial that overflows scores badly, and is dropped
        fit, deviations = best_fit(spectra, lines)
        delay_std = float(np.hypot(standard_error(pure_delay, fit, deviations), DELAY_DOUBT))
    within = (low <= spectra.omega) & (spectra.omega <= high)
    distortion = find_distortion(record, spectra, fit, within)
    distorted = bool(distortion and distortion.nonlinear)
    with np.errstate(all="ignore"):
        modes, warnings = find_modes(record, fit, deviations, lines, spectra.shift, distorted)
    notes = [*record.notes]
    # A device is shaken as hard as is safe, so once it shows a mode there is nothing to do.
    (notes if record.axis and modes else warnings).extend(_coverage(lines, hertz))
    if record.missed and not record.spoiled:
        count = f"{record.missed:,} of {len(record.input) + record.missed:,}"
        notes.append(f"The loop missed {count} ticks. Their measured times were allowed for.")
    if any(mode.nonlinearity for mode in modes) and not distorted:
        distortion = (distortion or Distortion(nonlinear=True, method="", spectra={})).replace(
            nonlinear=True, method="A resonance changes with the size of its motion."
        )
    if fit.misfit > POOR_FIT:
        warnings.append(
            f"The model leaves {fit.misfit:.0f} times the noise's power unexplained, so modes may "
            "be missing or biased. Try a narrower band."
        )
    delay = pure_delay(fit) + spectra.shift
    timed = delay_std < max(1, 0.2 * abs(delay))
    if timed and delay < -0.5 - 3 * delay_std:
        warnings.append("The output leads the input. Check the columns' order and their clocks.")
    static, flat = _flat_band(fit, deviations, lines)
    lumped = None
    if record.kind == "force" or given is not None:
        lumped, why = fit_lumped(modes, given or {})
        (warnings if given else notes).extend(why)  # nobody asked for the thesis's values
    return Analysis(
        source=record.source,
        axis=record.axis,
        kind=record.kind,
        simulated=record.simulated,
        rate=record.rate,
        samples=len(record.input),
        method=lines.method,
        response=_response(lines, fit, spectra.shift, hertz),
        modes=tuple(modes),
        static_gain=static,
        delay=delay / record.rate if timed else None,
        delay_std=delay_std / record.rate if timed else None,
        flat_bandwidth_hz=flat and flat * hertz,
        histograms={"input": _histogram(record.input), "output": _histogram(record.output)},
        distortion=distortion,
        lumped=lumped,
        spoiled=record.spoiled,
        warnings=tuple(warnings),
        notes=tuple(notes),
        missed=record.missed,
    )


def _coverage(lines: Estimate, hertz: float) -> list[str]:
    runs = ndimage.find_objects(ndimage.label(~lines.coherent)[0])
    poor = [lines.omega[run][[0, -1]] * hertz for run in runs]
    widest = sorted(sorted(poor, key=lambda ends: ends[0] / ends[1])[:3], key=min)
    spans = ", ".join(f"{low:.4g} to {high:.4g} Hz" for low, high in widest if high > 1.1 * low)
    if not spans:
        return []
    return [f"Coherence is below {COHERENT} from {spans}. A mode there may be missed."]


def _flat_band(
    fit: Fit, deviations: list[Fit], lines: Estimate
) -> tuple[float | None, float | None]:
    """The static gain and where the gain leaves it, if the measured response levels off."""
    omega = lines.omega[np.argmax(lines.coherent) : np.flatnonzero(lines.coherent)[-1] + 1]
    # A slow pole beside a zero is not measured, so the level is read just below the band.
    level_at = omega[:1] / 2

    def level(fit: Fit) -> float:
        return float(np.abs(fit(level_at))[0])

    static = level(fit)
    change = np.abs(20 * np.log10(np.abs(fit(np.r_[2 * omega[0], omega])) / static))
    if change[0] > 3 or not standard_error(level, fit, deviations) < 0.1 * static:
        return None, None
    sign = np.sign((fit(level_at) * np.exp(1j * level_at * fit.delay)).real[0])
    change, past = change[1:], int(np.argmax(change[1:] > 3))
    edge = slice(past - 1, past + 1)
    return float(sign * static), float(np.interp(3, change[edge], omega[edge])) if past else None


def _response(lines: Estimate, fit: Fit, shift: int, hertz: float) -> Response:
    fitted = fit(lines.omega)
    # Unwrapped about the fit, since noise would add false turns.
    smooth = np.unwrap(np.angle(fitted * np.exp(1j * lines.omega * fit.delay)))
    if smooth[0] > 0.75 * np.pi:  # a free mass lags by half a turn
        smooth -= 2 * np.pi
    smooth -= lines.omega * (fit.delay + shift)
    return Response(
        frequency_hz=(lines.omega * hertz).tolist(),
        gain=np.abs(lines.value).tolist(),
        phase_deg=np.degrees(smooth + np.angle(lines.value * fitted.conj())).tolist(),
        coherence=lines.coherence.tolist(),
        std=lines.std.tolist(),
        fitted_gain=np.abs(fitted).tolist(),
        fitted_phase_deg=np.degrees(smooth).tolist(),
    )


def _histogram(signal: Floats) -> Histogram:
    mean, std = float(signal.mean()), float(signal.std())
    scaled = (signal - mean) / std
    density, edges = np.histogram(scaled, 60, density=True)
    squares = scaled * scaled
    return Histogram(
        edges=(mean + std * edges).tolist(),
        density=(density / std).tolist(),
        mean=mean,
        std=std,
        skewness=float(np.mean(squares * scaled)),
        excess_kurtosis=float(np.mean(squares * squares) - 3),
    )
