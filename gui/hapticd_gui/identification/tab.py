"""The Identification tab: measure a device, and keep its profile."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtGui import QShowEvent

import hapticd_calibration as calibration
from hapticd import Client, HapticError
from hapticd.base import Progress, library
from hapticd_calibration import Analysis
from hapticd_gui import dialogs
from hapticd_gui.forms import Form, values_of
from hapticd_gui.identification import fields
from hapticd_gui.identification.design import Design
from hapticd_gui.identification.live import LiveTraces
from hapticd_gui.identification.profile import ProfileView
from hapticd_gui.identification.responses import KINDS, Responses, analyse_file
from hapticd_gui.session import PanelSession
from hapticd_gui.tab import Tab
from hapticd_gui.widgets import Act, Banner, button, column, group, row, sidebar, split, tabbed

HEADINGS = ("Measurement", "Signal", "Known lumped parameters", "Friction and wall", "Other files")
FREE = {  # each task's title, its key in the form, and what the user must do first
    "friction": ("Measuring friction", "seconds", "Let go, and clear the workspace."),
    "wall": (
        "Finding the stiffest wall",
        "stiffest",
        "Hold the stylus lightly, as a pen, near the middle, and keep your hand still.",
    ),
}


class IdentificationTab(Tab):
    def __init__(self, session: PanelSession) -> None:
        super().__init__(session)
        self.forms = {name: Form(*each) for name, each in fields.FIELDS.items()}
        self._shaking = self.forms["shaking"]
        self._shaking.offer("output", fields.OUTPUTS)
        self.design, self.live = Design(session, self.forms), LiveTraces(session)
        self.responses, self.profile = Responses(session, self._ask_for_file), ProfileView(session)
        pages = {"Signal": self.design, "Live": self.live, "Response": self.responses}
        self.pages, self.obstacle = tabbed({**pages, "Profile": self.profile}), Banner()
        self._starters = (
            button("&Measure the response", self._measure_response, primary=True),
            button("Fr&iction", partial(self._measure_free, "friction")),
            button("Stiffest &wall", partial(self._measure_free, "wall")),
        )
        footer = column(self.obstacle, self._starters[0], row(*self._starters[1:]))
        controls = sidebar(*map(group, HEADINGS, self.forms.values()), footer=footer, characters=48)
        self.fill(split("identification", (controls, 0), (self.pages, 1)))
        self.take_drops(self.analyse)
        session.link_changed.connect(self._enable)
        session.job_changed.connect(self._enable)
        self._enable()

    def showEvent(self, event: QShowEvent) -> None:
        def offer(cells: list[str]) -> None:
            self._shaking.offer("output", [*fields.OUTPUTS, *cells])
            self._enable()

        self.session.compute(lambda: sorted(library.entries("loadcell")), offer)

    def _enable(self) -> None:
        profile = self.session.profile
        unrated = profile is not None and (profile.force_unit != "newton" or not profile.axes)
        self.obstacle.say("This device has no rated force, so it cannot be identified." * unrated)
        self._shaking.reveal("fast", profile is None or profile.simulated)
        usual = "its cell" if self.session.simulated else "encoders"
        self._shaking.in_use("output", usual if profile else None)
        for starter in self._starters:
            starter.setEnabled(self.session.ready and not unrated)

    # What would be lost

    def unsaved(self) -> str | None:
        if self.responses.unsaved:
            return "The identification run" + ", with its profile," * bool(self.profile.new)
        return "The measured profile" if self.profile.new else None

    def save(self, then: Act | None = None) -> None:
        if self.responses.unsaved:
            self.responses.save(partial(self.save, then))
        elif self.profile.new:
            self.profile.save(then)
        elif then:
            then()

    def _unless_another_s(self, then: Act) -> None:
        """Go on, after offering to save any results that belong to another device."""
        run, profile = self.responses.run, self.session.profile
        held = filter(None, (self.profile.new, run.calibration if run else None))
        if profile and any(each.device != profile.name for each in held):
            self.unless_unsaved(partial(self._afresh, then))
        else:
            then()

    def _afresh(self, then: Act) -> None:
        self.responses.measured(None, "")
        self.profile.forget()
        then()

    # Measuring

    def _axes(self) -> str:
        profile, chosen = self.session.profile, self._shaking["axes"]
        return profile.axes if profile and chosen == fields.ALL else str(chosen)

    def _begin(
        self,
        title: str,
        work: Callable[[Callable[..., Any]], Any],
        then: Callable[[Any], object],
        *,
        cell: bool = False,
    ) -> None:
        """`work` is given the client's `perform`."""
        simulated = self.session.simulated
        fast = simulated and self._shaking["fast"]

        def job(client: Client, progress: Progress) -> Any:
            def perform(task: str, **params: Any) -> Any:
                progress("Starting", None)  # so that nothing more moves after a cancel
                return client.perform(task, fast=fast, confirm=True, progress=progress, **params)

            return work(perform)

        self.session.begin(title, job, then)
        if not fast:
            self.live.follow(simulated=simulated, cell=cell and simulated)
            self.pages.setCurrentWidget(self.live)

    def _measure_response(self) -> None:
        try:
            params = fields.response(values_of(self.forms))
        except HapticError as error:
            self.session.report(error)
            return
        axes = self._axes()
        shake = partial(self._mount, axes, params)

        def unless_replacing() -> None:
            run = self.responses.run
            shaken = {*run.failures, *(each.axis for each in run.analyses)} if run else set()
            if self.responses.unsaved and shaken & set(axes):
                choices = {"Save…": partial(self.responses.save, shake), "Measure again": shake}
                dialogs.ask(self, "The run that this would replace has not been saved.", choices)
            else:
                shake()

        self._unless_another_s(unless_replacing)

    def _mount(self, axes: str, params: dict[str, Any]) -> None:
        """A load cell must be turned for each axis. A clamp serves them all."""
        if params["output"] in fields.OUTPUTS.values():
            now, instruction = axes, "Clamp the tip to something rigid."
        else:
            now, instruction = axes[0], f"Fix the tip to the load cell, along {axes[0]}."
        self.once_clear(instruction, partial(self._shake, now, axes[len(now) :], params))

    def _shake(self, axes: str, later: str, params: dict[str, Any]) -> None:
        earlier = self.responses.run

        def work(perform: Callable[..., "calibration.ResponseResult"]) -> None:
            run = earlier
            for axis in axes:  # a later axis's failure does not lose an earlier one
                one = perform("response", axes=axis, **params)
                run = run.joined(one) if run else one
                self.session.post(self._shaken, axis, one, run)

        def done(_: None) -> None:
            self.pages.setCurrentWidget(self.responses)
            if later:
                self._mount(later, params)

        self._begin(
            "Measuring the response", work, done, cell=params["output"] in (None, "simulated")
        )

    def _shaken(
        self, axis: str, one: "calibration.ResponseResult", run: "calibration.ResponseResult"
    ) -> None:
        self.responses.measured(run, axis)
        self.profile.add(one.calibration, shaken=axis)
        if self.pages.currentWidget() is self.design:
            self.pages.setCurrentWidget(self.responses)

    def _measure_free(self, task: str) -> None:
        title, key, instruction = FREE[task]
        params = {"axes": self._axes(), key: self.forms["friction_and_wall"][key]}

        def done(result: Any) -> None:
            warnings = []
            if task == "friction":
                for axis, fit in result.fits.items():
                    warnings += [f"Friction along {axis}: {each}" for each in fit.warnings]
            missed = f"The loop missed {result.missed:,} ticks of the {task} run."
            self.profile.add(result.calibration, warnings, [missed] * bool(result.missed))
            self.pages.setCurrentWidget(self.profile)

        begin = partial(self._begin, title, lambda perform: perform(task, **params), done)
        self._unless_another_s(partial(self.once_clear, instruction, begin))

    # Files

    def _ask_for_file(self) -> None:
        dialogs.open_file(self, "Open a run or a table", KINDS, self.analyse)

    def analyse(self, path: Path) -> None:
        how = self.forms["response_file"].values()

        def analysed(analyses: list[Analysis]) -> None:
            self.responses.opened(path, analyses)
            self.pages.setCurrentWidget(self.responses)
            self.session.log(f"Analysed {path}")

        self.session.log(f"Analysing {path}…")
        given = self.forms["lumped"].values()
        self.session.compute(partial(analyse_file, path, how, given), analysed)
