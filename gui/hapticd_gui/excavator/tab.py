"""The Excavator tab: digs a site, runs a training task, and replays one."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
from PySide6.QtGui import QHideEvent, QShowEvent

from hapticd import LeverProfile, excavator
from hapticd_gui.cockpit.inputs import KEYBOARD
from hapticd_gui.cockpit.tab import Cockpit
from hapticd_gui.excavator.choices import ExcavatorChoices
from hapticd_gui.excavator.shift import LiveShift, Rerun, with_task
from hapticd_gui.excavator.training import Training
from hapticd_gui.excavator.viewer import ExcavatorViewer, controls, legend
from hapticd_gui.session import PanelSession
from hapticd_gui.widgets import Act, button

PREPARING = "Preparing the site. The first time ever, this compiles for about 20 s."
SCORED = "The run is over. Save or replay it, or try again."
OVERTURNED = "The machine has overturned, which ends the run."


class ExcavatorTab(Cockpit):
    def __init__(self, session: PanelSession, *, flat: bool) -> None:
        self.choices = choices = ExcavatorChoices(session)
        self.training, self.viewer = Training(session), ExcavatorViewer(flat)
        super().__init__(session, "Excavator", self.viewer, choices.site, choices.controls)
        self.shift: LiveShift | Rerun | None = None
        self._site: Mapping[str, Any] = {}  # the form's values, as of the last site that was made
        self.speaker: excavator.Speaker | None = None
        self.choices.site.changed.connect(self._change_site)
        self.choices.controls.changed.connect(self._recontrol)
        self.choices.controls.loaded.connect(self._recontrol)
        self.training.asked.connect(partial(self._renew, training=True))
        self.training.chosen.connect(self._change_task)
        self.training.finished.connect(self._scored)
        self.training.watched.connect(self._watch)
        self.training.opened.connect(self._open)
        again = button("&New site", self._renew)
        self.arrange(self.training, choices, notices=[self.note], again=again)

    def unsaved(self) -> str | None:
        return "The training run" if self.training.unsaved else None

    def save(self, then: Act | None = None) -> None:
        self.training.save(then)

    def showEvent(self, event: QShowEvent) -> None:
        self.choices.stock()
        super().showEvent(event)
        self._listen()

    def hideEvent(self, event: QHideEvent) -> None:
        if not self.viewer.monitors:
            super().hideEvent(event)
            self._listen()

    # Sites and replays

    def _renew(self, *, training: bool = False) -> None:
        def renew() -> None:
            self.choices.show_site(site)
            task = self.training.task if training else None
            self._prepare(PREPARING, partial(LiveShift, site, training=task), self._begin)

        site = self.choices.site.values()
        if self.unsaved() and self._site:  # the answer may be Cancel
            self.choices.show_site(self._site)
        self.unless_unsaved(renew)

    def _change_site(self) -> None:
        """A task that has only been set up moves to the new one."""
        self._renew(training=self.training.waiting)

    def _change_task(self) -> None:
        if self.training.waiting:
            self._change_site()

    def _open(self, journal: "excavator.Journal", name: str) -> None:
        def take() -> None:
            self.training.take(journal, name)
            self._watch(journal, name)

        self.unless_unsaved(take)

    def _watch(self, journal: "excavator.Journal", name: str) -> None:
        self._prepare(PREPARING, partial(Rerun, journal, name), self._begin)

    def _begin(self, shift: LiveShift | Rerun) -> None:
        if isinstance(self.shift, LiveShift):
            self.session.compute(self.shift.close)
        self.shift, self.seat = shift, shift.cab if isinstance(shift, LiveShift) else None
        self.viewer.show_world(shift.world)
        self.viewer.title.setText(shift.title)
        self.training.pace.setVisible(isinstance(shift, Rerun))
        if isinstance(shift, LiveShift):
            self._site, worksite = shift.site, shift.world.excavator.worksite
            self.choices.site.in_use("relief", float(np.ptp(worksite.original)) or None)
            self.choices.site.in_use("cells", worksite.site.cells)
            self.training.follow(shift.cab if shift.cab.task else None)
            shift.enter()
            self.show_me.setChecked(False)
        self._listen()
        self._refresh()
        # A force, or a timed run, waits for Start.
        free = not shift.attempt.task and self.choices.controls["input"] == KEYBOARD
        if self._set_levers() and self.isVisible() and (free or isinstance(shift, Rerun)):
            self.run()
        elif task := isinstance(shift, LiveShift) and shift.attempt.task:
            self.pause(f"{task.instructions} The clock runs from Start.")

    def _scored(self) -> None:
        if isinstance(self.shift, LiveShift) and self.shift.cab.overturned:
            self.pause(OVERTURNED, "danger")
        else:
            self.pause(SCORED)

    # Running

    def run(self) -> None:
        if isinstance(self.shift, Rerun) and self.shift.ended:
            self.training.replay()
        else:
            super().run()

    def _stop(self) -> None:
        self.viewer.leave_screens()
        super()._stop()

    def _close(self) -> None:
        super()._close()
        self._listen()
        if isinstance(self.shift, LiveShift):
            self.shift.close()

    def _keyed(self, held: set[int]) -> None:
        if isinstance(self.shift, LiveShift):
            levers, tracks = controls(held)
            self.shift.cab.keys(levers, tracks)
            self.shift.cab.autopilot &= not any((*levers, *tracks))

    def _recontrol(self, key: str = "") -> None:
        """A lever must not come to mean something else under a hand."""
        self._listen()
        if key != "sound" and isinstance(self.shift, LiveShift):
            self.pause()
            self._set_levers()

    def _fitted(self, profile: LeverProfile) -> LeverProfile:
        """Scale its loads to the machine, unless it has its own scales."""
        assert isinstance(self.shift, LiveShift)
        if profile.joint_scales == LeverProfile().joint_scales:
            profile = excavator.profile_for(self.shift.world.machine, profile=profile)
        self.shift.cab.position_control = self.choices.controls["position_control"]
        self.shift.world.profile = profile = self.choices.adjusted(profile)
        return profile

    def _listen(self) -> None:
        wanted = self.shift and self._timer.isActive() and self.choices.controls["sound"]
        if wanted and self.speaker is None:
            self.speaker = excavator.Speaker(partial(self.session.post, self.choices.say_silent))
        elif self.speaker and not wanted:
            self.speaker.close()
            self.speaker = None
            self.choices.say_silent("")

    # Showing

    def _draw(self, seconds: float) -> None:
        if (shift := self.shift) is None:
            return
        if isinstance(shift, Rerun) and self.running:
            shift.advance(seconds, self.training.speed)
        shift.world.look()
        self.viewer.follow()
        if self.speaker:
            strength = shift.world.excavator.specs["bucket_force"]
            mood = excavator.Mood.of(shift.world.state, strength)
            self.speaker.mood = mood if self.running else excavator.Mood()

    def _glance(self) -> None:
        if self.shift:
            from hapticd_gui.excavator.world import readings

            self.gauges.show_readings(with_task(readings(self.shift.world), self.shift.attempt))
        if self.running and (cab := self.training.cab) and cab.overturned:
            self.pause()
            self.training.finish()
        if self.running and isinstance(self.shift, Rerun) and self.shift.ended:
            self.pause(*self.shift.outcome())

    def _usable(self) -> bool:
        over = isinstance(self.shift, LiveShift) and self.shift.cab.task and not self.training.cab
        return bool(self.shift) and not over

    def _remark(self) -> str:
        return self.shift.remark() if self.shift else ""

    def _refresh(self) -> None:
        super()._refresh()
        keys = legend(self.seat.profile) if self.seat else ""
        idle = self.seat and not self.viewer.has_keys
        self.viewer.hint.setText(f"Click the view to use the keys.  {keys}" if idle else keys)
