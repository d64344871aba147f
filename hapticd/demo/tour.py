"""The main job from end to end, on the simulated device, with a report."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from hapticd.demo.plowing import Plowing
from hapticd.device import Device
from hapticd.errors import InputError
from hapticd.files import check_target
from hapticd.jobs.sampling import summary
from hapticd.jobs.sampling.analysis import analyse
from hapticd.jobs.sampling.closure import closes, closure_rows
from hapticd.jobs.sampling.statistics import Trace, figures
from hapticd.jobs.sampling.strokes import Setup, simulate_strokes
from hapticd.progress import Progress
from hapticd.reports import Section, plots, write_report
from hapticd.rows import Rows
from hapticd.scene.measurement import Conditions, Figures, Measurement
from hapticd.scene.texture import Texture
from hapticd.servo.driver import open_driver
from hapticd.servo.state import State
from hapticd.status import Status

PICTURES = ("stroke", "histograms", "forces", "closure", "timing", "soil")
FILES = ("report.html", "texture.toml", "texture.raw.npz", *(f"{name}.png" for name in PICTURES))


@dataclass(frozen=True)
class Demo:
    report: Path
    texture: Texture
    record: Measurement
    real: list[Trace]
    virtual: list[Trace]
    unseen: Figures  # of the same texture with another seed, which the fit never stroked
    status: Status
    ticks: Rows
    plowing: Plowing

    def closure(self) -> list[list[str]]:
        readings = {"Rendered": figures(self.virtual), "Another pattern": self.unseen}
        return closure_rows(self.record, readings)

    @property
    def closes(self) -> bool:
        return closes(self.record, figures(self.virtual))

    def loop_text(self) -> str:
        run, status = self.status.run, self.status
        return (
            f"{run.ticks} ticks in {run.seconds:.2f} s at {status.rate:g} Hz: {run.missed} missed, "
            f"{run.clipped} clipped. The loop had {status.granted}."
        )

    def text(self) -> str:
        verdict = (
            f"The rendered texture {'reads' if self.closes else 'does NOT read'} as the specimen:"
        )
        parts = summary.summarise(self.texture), verdict + "\n" + summary.aligned(self.closure())
        return "\n\n".join([*parts, self.loop_text(), self.plowing.text()])

    def summary(self) -> dict[str, Any]:
        return {
            "simulated": True,
            "measured": self.record.measured.plain(),
            "virtual": figures(self.virtual).plain(),
            "closes": self.closes,
            **self.status.run.plain(),
            "soil": self.plowing.summary(),
            "report": str(self.report),
        }


def run_demo(
    out: Path, specimen: str, seconds: float, seed: int, overwrite: bool, progress: Progress
) -> Demo:
    if not 1 <= seconds <= 60:
        raise InputError(f"The demo renders for 1 to 60 s, not {seconds:g} s.")
    for name in FILES:
        check_target(out / name, overwrite)
    driver = open_driver("sim")
    setup = Setup.of(driver.profile, Conditions(seed=seed))
    real = simulate_strokes(setup, specimen, progress=progress)
    texture = analyse(real, specimen, progress)
    assert texture.measurement is not None

    with Device(driver, calibrated=False) as device:
        telemetry, batches = device.telemetry(), []

        def collect(stage: str, fraction: float | None) -> None:
            batches.append(telemetry.read())
            progress(stage, fraction)

        device.render(texture, seconds, progress=collect)
        ticks, status = np.concatenate([*batches, telemetry.read()]), device.status()
    virtual = simulate_strokes(setup, virtual=texture, progress=progress)

    demo = Demo(
        out / "report.html",
        texture,
        texture.measurement,
        real.traces(),
        virtual.traces(),
        figures(simulate_strokes(setup, virtual=texture.replace(seed=seed ^ 1)).traces()),
        status,
        ticks[ticks["state"] == State.RUNNING],
        Plowing.twice(seed),
    )
    texture.save(out / "texture.toml", overwrite=overwrite)
    progress("Writing the report", 0.0)
    notices = [
        "Simulated: the device, the hand and the specimen are models.",
        *demo.record.warnings,
    ]
    title = f"Sampling and rendering {specimen}"
    write_report(demo.report, title, notices, _sections(demo, setup), overwrite)
    return demo


def _sections(demo: Demo, setup: Setup) -> list[Section]:
    name, conditions = f"{demo.record.source}, simulated", setup.conditions
    step = setup.profile.resolution
    return [
        Section(
            "stroke",
            "1. The stroke",
            f"The probe made {conditions.strokes} strokes of {setup.length * 1e3:g} mm at "
            f"{conditions.speed * 1e3:g} mm/s, pressing with {setup.load:g} N, sampled at "
            f"{setup.rate:g} Hz. Friction is the commanded lateral force, less an air stroke's, "
            "over that load. The steps in the height are the encoder's.",
            plots.stroke(f"One stroke of {name}", demo.real[len(demo.real) // 2]),
        ),
        Section(
            "histograms",
            "2. The texture",
            "The measured figures include the device's own dynamics: when the tip slips, the arm "
            "rings, and the commanded force can even dip below zero. The rendered figures are "
            "fitted so that the same stroke over the texture reads the same.",
            plots.histograms(f"All strokes of {name}", demo.real, step),
            summary.rows(demo.texture),
        ),
        Section(
            "forces",
            "3. Feeling it",
            "A simulated hand found the rendered surface and stroked it, in real time. The tip "
            f"stuck and slipped {demo.status.run.slips} times.",
            plots.forces(f"Rendering {name}", demo.ticks),
        ),
        Section(
            "closure",
            "4. Real beside virtual",
            "The same strokes were made over the rendered texture. It "
            f"{'reads' if demo.closes else 'does not read'} as the specimen did. Only the "
            "statistics should agree: the two patterns are unrelated. The fit was tuned on those "
            "very strokes, so the fairer test is the same texture with another pattern.",
            plots.side_by_side(
                f"Specimen and rendered texture: {name}", demo.real, demo.virtual, step
            ),
            demo.closure(),
        ),
        Section(
            "timing",
            "5. Loop timing",
            demo.loop_text(),
            plots.timing(
                "The real-time loop, with the simulated device", demo.ticks, demo.status.rate
            ),
        ),
        demo.plowing.section(6),
    ]
