import numpy as np
import pytest

from hapticd import Probe, Sandbox, Scene, render
from hapticd.base import library
from hapticd.base.errors import DeviceError
from hapticd.loadcell import NetFT
from hapticd.scene.cutting import soil_force
from hapticd.scene.soil import Soil
from hapticd.soil.fitting import ASSUMED
from tests.gui.sampler import cells, drop, pretend_real
from tests.soil.test_soil_fit import saved


def test_sample_fit_again_save_and_feel(user):
    tab, felt = user.tab("Soil sampling"), []
    user.session.feel.connect(lambda *given: felt.append(given))
    user.type("Sample rate", 2000)
    user.click("Virtual time")
    user.click("Start sampling")
    user.until(lambda: tab.result)
    assert len(tab.plots.cuts.series) == 6 and tab.plots.fit.simulated
    assert cells(tab.findings.figures)["Density (kg/m³)"] == ["1,600.0", "assumed"]
    known = tab.forms["soil_known"].widgets
    assert known["density"].text() == f"Assumed ({tab.result.sample.density:g} kg/m³)"
    assert known["repose_deg"].text() == f"Assumed ({ASSUMED['repose_deg']:g}°)"

    user.type("Density", 1460)
    user.type("Cohesion", 0)
    user.click("Fit again")
    user.until(lambda: tab.result.sample.density == 1460)
    angle = float(cells(tab.findings.figures)["Friction angle (°)"][0])
    assert angle == pytest.approx(Soil.load("dry-sand").friction_deg, abs=2)
    (_, fit), (_, low), (_, high), _ = tab.plots.fit.series.values()
    assert (low[1:] < fit[1:]).all() and (fit[1:] < high[1:]).all()

    user.click("Save…")
    user.choose_file(library.home() / "soils" / "mine.toml")
    user.until(lambda: "mine" in user.session.library.soils)
    assert Soil.load("mine") == tab.result.sample and tab.unsaved() is None
    user.click("Feel it")
    assert felt == [(tab.result.sample, "dry-sand")]


def test_a_saved_load_cell_is_offered_and_reaches_the_job(user):
    NetFT(address="127.0.0.1").save("nano")
    tab = user.tab("Soil sampling")
    box = tab.specimen.widgets["load_cell"]
    user.until(lambda: box.findText("nano") > 0)
    for chosen, name in (box.currentText(), None), ("nano", "nano"):
        box.setCurrentText(chosen)
        assert tab.plan(user.session.profile, tab.values(), len).conditions.load_cell == name


def test_the_arc_is_drawn_checked_and_followed_live(user, tmp_path):
    tab = user.tab("Soil sampling")
    user.type("Radius", 200)
    user.until(lambda: "edge of the workspace" in tab.problem.text())
    assert np.nanmax(tab.workspace.series["Path"][0]) == pytest.approx(200 / 2**0.5)
    user.type("Radius", 80)
    user.type("Speeds (mm/s)", "140 900")
    user.until(lambda: "from 5 to 300" in tab.problem.text())
    assert not tab.start.isEnabled()
    user.type("Speeds (mm/s)", "140")
    user.type("Depths (mm)", "4.5, 8")
    user.type("Sample rate", 1000)
    user.window.save_configuration(tmp_path / "panel.toml")
    assert "0.0045" in (tmp_path / "panel.toml").read_text()
    user.menu("Default configuration")
    user.window.load_configuration(tmp_path / "panel.toml")
    user.until(lambda: tab.outline.text() == "2 cuts: 4.5, 8 mm deep")

    user.click("Start sampling")
    live = tab.plots.cuts.series
    user.until(lambda: "In the soil" in live and live["In the soil"][0][-1] > 60)
    assert np.median(live["In the soil"][1]) > np.median(live["In the air"][1])
    user.click("Cancel")
    user.until(tab.start.isEnabled)
    assert not user.errors


def test_a_real_tray_is_cut_by_cut_and_finished_cuts_are_kept(user):
    tab, client, moves = user.tab("Soil sampling"), pretend_real(user), []
    perform = client.perform

    def fails_once(task, **given):
        moves.append((given["depths"], given["speeds"]))
        if len(moves) == 2:
            raise DeviceError("The blade struck a stone.")
        return perform(task, **{**given, "fast": True})

    client.perform = fails_once
    user.until(lambda: "under Surface" in tab.problem.text() and not tab.start.isEnabled())
    user.type("Surface", -20)
    user.type("Depths (mm)", "5 9")
    user.type("Speeds (mm/s)", "140")
    user.click("Start sampling")
    assert "Cut 1 of 2: 5 mm deep at 140 mm/s. Level the soil" in user.question() and not moves
    user.click("Go")
    user.until(lambda: tab.result)
    assert "Cut 2 of 2" in user.question() and len(moves) == 1
    user.click("Go")
    user.until(lambda: user.errors)
    assert len(tab.result.sample.measurement.runs) == 1 and tab.unsaved()
    user.click("Next cut")
    user.click("Go")
    user.until(lambda: len(tab.result.sample.measurement.runs) == 2)
    assert [depths[0] for depths, _ in moves] == [0.005, 0.009, 0.009]
    assert not tab.resume.isVisible()


def test_dropped_tables_are_fitted_together(open_panel, tmp_path):
    user, soil = open_panel(), Soil(density=1600.0, friction_deg=33.0)
    tab = user.tab("Soil sampling")
    for name, depths in {"a.csv": (6, 12), "b.csv": (18, 24)}.items():
        drafts = soil_force(soil, depth=np.array(depths) / 1e3, width=0.028, heap=True).draft
        lines = [f"{depth},{draft}" for depth, draft in zip(depths, drafts, strict=True)]
        (tmp_path / name).write_text("\n".join(["depth,draft", *lines]))
    drop(tab, tmp_path / "a.csv", tmp_path / "b.csv")
    user.until(lambda: "depth=UNIT under Units" in tab.findings.trouble.text())
    user.type("Units", "depth=mm")
    user.click("Read again")
    user.until(lambda: tab.result)
    assert tab.result.sample.friction_deg == pytest.approx(33, abs=0.2)
    assert tab.plots.fit.series["Runs"][0] == pytest.approx([6, 12, 18, 24])
    assert not tab.plots.fit.simulated and not user.errors

    drop(tab, tmp_path / "absent.csv")
    user.click("Discard")
    user.until(lambda: tab.findings.trouble.tone == "danger")
    user.type("Density", 1400)
    user.click("Fit again")  # the same tables, in the same units
    user.until(lambda: tab.result.sample.density == 1400)
    assert tab.result.sample.friction_deg > 34


def test_a_penetration_curve_is_asked_about_and_a_trace_takes_its_path(open_panel, tmp_path):
    user, soil = open_panel(), Soil(density=1600.0, friction_deg=36.0, tool_friction_deg=20.0)
    tab, box = user.tab("Soil sampling"), Sandbox(size=(0.4, 0.2, 0.1), soil=soil)
    rod = Scene(probe=Probe(shape="cylinder", radius=0.01, height=0.06), objects=[box])
    push = render(rod, [(0, 0, 0, 0), (1, 0, 0, -0.04)], rate=1000)
    drop(tab, saved(tmp_path / "push.csv", depth=-push["z"], force=push["fz"]))
    user.until(lambda: "“Level cuts” under Depth and force" in tab.findings.trouble.text())
    user.type("Rod diameter", 20)
    user.type("Cohesion", 0)
    user.click("Read again")
    user.until(lambda: tab.result)
    assert tab.result.sample.friction_deg == pytest.approx(36, abs=1)
    (depth, measured), (_, fitted) = tab.plots.cuts.series.values()
    assert depth[-1] == pytest.approx(40, abs=1) and fitted[-1] == pytest.approx(measured[-1], 0.05)
    assert tab.plots.fit.isHidden()
    assert tab.reader.form.widgets["penetration"].currentText() == "Auto (push)"

    (path := tmp_path / "path.csv").write_text("t,x,y,z\n0,0,0,0\n.4,.02,0,-.015\n2,.1,0,-.015")
    cut = render(Scene(objects=[box]), path, rate=1000)
    drop(tab, saved(tmp_path / "cut.csv", t=cut["t"], fx=cut["fx"], fz=cut["fz"]))
    user.click("Discard")
    user.until(lambda: "Path file" in tab.findings.trouble.text())
    user.type("Path file", "path.csv")
    user.type("Surface in file", 0)
    user.click("Read again")
    user.click("Discard")
    user.until(lambda: tab.result.name == "cut")
    assert tab.result.sample.tool_friction == pytest.approx(20, abs=1)
    assert len(tab.plots.fit.series) == 2 and not tab.plots.fit.isHidden() and not user.errors
