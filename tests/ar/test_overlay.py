from dataclasses import replace
from functools import cache
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hapticd.ar import READOUTS, lettering
from hapticd.ar.camera import Camera
from hapticd.ar.layout import Layout, PixelBox
from hapticd.ar.lettering import lettered
from hapticd.ar.opencv import cv2
from hapticd.ar.overlay import Overlay
from hapticd.ar.readouts import Callout, Scale, annotate, quantity
from hapticd.ar.sheet import Annotator
from hapticd.ar.studio import look_at
from hapticd.base.errors import InputError
from hapticd.mechanisms.instant import Energy, Instant, Line, Reaction
from hapticd.meshes.primitives import PRIMITIVES
from hapticd.meshes.rigid.parts import Part

# Its polynomial turns back at a tangent of 1.05, and crosses the axis again at 1.83.
LENS = Camera(
    width=320, height=240, fx=330, fy=320, cx=163.2, cy=117.6, distortion=(-0.3, 0, 0.002, -0.001)
)
BLACK = np.zeros((240, 320, 3), np.uint8)
RED, GREEN, AHEAD = (1.0, 0.0, 0.0), (0.0, 1.0, 0.0), np.eye(4)


def part(corners, colour=RED):
    vertices = np.array(corners, float).reshape(-1, 3)
    return Part(1, vertices, np.arange(len(vertices)).reshape(-1, 3), colour)


def quad(*corners, colour=RED):
    return part(np.array(corners)[[0, 1, 2, 0, 2, 3]], colour)


def square(centre, half, colour=RED):
    corners = np.array([[-1, -1, 0], [1, -1, 0], [1, 1, 0], [-1, 1, 0]]) * half + centre
    return quad(*corners, colour=colour)


def instant(**fields):
    rows, poses = np.zeros((2, 3)), np.array([AHEAD, AHEAD])
    still = Instant(0.0, "free", poses, ("world", "arm"), rows, rows, rows, Energy(0, 0, 0))
    return replace(still, **fields)


def drawn(*parts, **fields):
    return Overlay(LENS, parts, axes=0).draw(BLACK, AHEAD, instant(**fields)).astype(float)


def projected(points, view=AHEAD):
    turn, lens = cv2.Rodrigues(view[:3, :3])[0], np.array(LENS.distortion)
    return cv2.projectPoints(np.array(points, float), turn, view[:3, 3], LENS.matrix, lens)[0][:, 0]


def centroid(weights):
    return (np.indices(weights.shape) * weights).sum(axis=(1, 2))[::-1] / weights.sum()


def test_bodies_and_dots_are_where_opencv_projects_them():
    view = look_at((0.1, -0.3, 0.4), (0, 0, 0))
    overlay = Overlay(LENS, [part(PRIMITIVES["sphere"] * 0.006)], axes=0, shadows=False)
    for ray in np.random.default_rng(0).uniform((-0.45, -0.33), (0.45, 0.33), (12, 2)):
        pose, other = np.eye(4), (np.linalg.inv(view) @ [*-ray * 0.5, 0.5, 1])[:3]
        pose[:, 3] = np.linalg.inv(view) @ [*ray * 0.5, 0.5, 1]
        now = instant(poses=np.array([AHEAD, pose]), lines=(Line(other[None], GREEN, True),))
        dot = overlay.draw(BLACK, view, now)[..., 1]
        covered = 255.0 - overlay.draw(BLACK + 255, view, now)[..., 2] - dot
        found = np.array([centroid(covered), centroid(dot)])
        assert found == pytest.approx(projected([pose[:3, 3], other], view), abs=0.25)


def test_a_long_edge_bends_with_the_lens_and_is_smooth():
    red = drawn(quad((-2, 0.3, 1), (2, 0.3, 1), (2, -2, 1), (-2, -2, 1)))[..., 0]
    edge = projected([(x, 0.3, 1) for x in np.linspace(-0.7, 0.7, 200)])
    expected = np.interp(np.arange(320), *edge.T)
    found = 149.5 + (red[150:] / red[150]).sum(axis=0)
    assert np.ptp(expected) > 5 and found == pytest.approx(expected, abs=0.3)


def test_surfaces_that_cross_each_show_where_they_are_nearer():
    slope = quad((-1, -1, 0.5), (1, -1, 1.5), (1, 1, 1.5), (-1, 1, 0.5), colour=GREEN)
    for parts in (slope, square((0, 0, 1), 1)), (square((0, 0, 1), 1), slope):
        image = drawn(*parts)
        assert (image[:, :162].argmax(axis=2) == 1).all() and not image[:, 165:, 1].any()


@pytest.mark.parametrize("dotted", [False, True])
def test_a_line_is_hidden_only_behind_a_body(dotted):
    for depth, shows in (0.9, True), (1.1, False):
        line = Line(np.linspace((-0.3, 0, depth), (0.3, 0, depth), 31), GREEN, dotted)
        green = drawn(square((0, 0, 1), 0.1), lines=(line,))[..., 1]
        assert green[:, :120].any() and green[:, 140:185].any() == shows


def test_nothing_comes_from_behind_or_from_past_the_fold():
    folded = (1.8, 0, 1)
    assert 0 < projected([folded])[0, 0] < 320
    pushes = tuple(Reaction("a", np.array(at), np.ones(3)) for at in (folded, (0, 0, -1)))
    parts = [square(folded, 0.1), square((0, 0, -1), 0.2), square((0, 0, 0.001), 1)]
    image = Overlay(LENS, parts, axes=0).draw(
        BLACK, AHEAD, instant(reactions=pushes), ["reactions"]
    )
    assert not image[:215].any()  # the legend is below


def test_a_floor_that_passes_under_the_camera_ends_at_its_far_edge():
    red = drawn(quad((-9, 0.1, -5), (9, 0.1, -5), (9, 0.1, 2), (-9, 0.1, 2)))[..., 0]
    far = round(projected([(0, 0.1, 2)])[0, 1])
    assert red[far + 2 :].all() and not red[: far - 2].any()


def test_a_shadow_is_soft_on_the_desk_and_leaves_nothing_for_the_next_frame():
    view, white = look_at((0, -0.4, 0.25), (0, 0, 0)), BLACK + 255
    overlay = Overlay(LENS, [square((0, 0, 0.08), 0.025)], axes=0)
    image = overlay.draw(white, view, instant())
    dark = np.where(np.ptp(image, axis=2) == 0, 255 - image[..., 0], 0)
    assert np.linalg.norm(centroid(dark) - projected([(0.032, -0.048, 0)], view)) < 3
    assert len(np.unique(dark)) > 20 and (white == 255).all()
    assert (overlay.draw(white, view, instant(poses=np.full((2, 4, 4), np.nan))) == 255).all()


def test_a_shortfall_is_a_line_to_the_hand():
    ends = np.array([[-0.3, 0.1, 1], [0.1, -0.2, 1]])
    x, y = projected([ends.mean(axis=0)])[0].round().astype(int)
    assert drawn(shortfall=0.5, hand=ends)[y, x, 0] > 100 and not drawn(hand=ends[1:]).any()


def test_without_a_view_there_are_only_captions_and_a_wrong_size_is_refused():
    overlay = Overlay(LENS, [square((0, 0, 1), 1)])
    image = overlay.draw(BLACK, None, instant(), READOUTS, ["Marker lost", "", "x" * 900])
    assert image[:40].any() and not image[40:].any()
    with pytest.raises(InputError, match="calibrated at the video's size"):
        overlay.draw(BLACK[:100], None, instant())


def test_letters_beyond_ascii_are_each_their_own():
    assert len({lettered(letter, 15, 99).tobytes() for letter in "o?öøЖθ"}) == 6


def test_each_letter_takes_a_font_that_has_it_and_a_lack_is_told_once(monkeypatch, caplog):
    """matplotlib's STIX fonts have letters that its DejaVu Sans lacks."""
    fonts = [str(Path(lettering.FONT).with_name("STIXGeneral.ttf"))]
    monkeypatch.setattr(lettering, "_system_fonts", lambda: fonts)
    for cached in (lettering._font_for, lettering._warn_once):
        monkeypatch.setattr(lettering, cached.__name__, cache(cached.__wrapped__))
    box, script, lacking = lettered("\U000f0000", 17, 99), "\U0001d49c", "曲柄"
    alone = lettered(script, 17, 99)
    assert not np.array_equal(alone, box) and not caplog.records
    assert np.array_equal(lettered(script + lacking, 17, 99)[:, : alone.shape[1]], alone)
    lettered(lacking, 18, 99)
    assert [("fonts-noto-cjk" in each.message) for each in caplog.records] == [True]


def meet(a, b):
    return a[0] < b[2] and b[0] < a[2] and a[1] < b[3] and b[1] < a[3]


@settings(max_examples=15, deadline=None, derandomize=True)
@given(st.integers(20, 230), st.integers(20, 170), st.integers(5, 35))
def test_labels_on_a_body_keep_off_it_and_each_other_and_in_the_picture(x, y, half):
    sheet, layout = Annotator(BLACK.copy()), Layout([square((x, y, 0), half)])
    sheet.captions(["Generated video"])
    layout.avoid(instant(), lambda points: points[:, :2])
    labels = [Callout(np.zeros(3), f"joint{index} 1 N", RED) for index in range(10)]
    sheet.labels(labels, np.full((10, 2), (x, y), float), layout)
    body, boxes = (x - half, y - half, x + half, y + half), np.array(sheet.taken)
    assert len(boxes) == 11 and boxes.min() >= 0 and (boxes[:, 2:] <= (320, 240)).all()
    assert not any(meet(a, b) for a, b in combinations(sheet.taken, 2))
    assert not any(meet(body, each) for each in sheet.taken[1:])


def test_a_label_leaves_at_once_when_a_body_comes_under_it():
    layout, poses, box = Layout([square((0, 0, 0), 15)]), np.array([AHEAD, AHEAD]), (0, 0)
    for _ in range(12):
        poses[1, :2, 3] = x, y = box[:2]
        layout.avoid(instant(poses=poses), lambda points: points[:, :2])
        box = layout.place("a", (400, 400), (80, 20), PixelBox(0, 0, 900, 900), [])
        assert not meet(box, (x - 15, y - 15, x + 15, y + 15))


def test_a_label_keeps_its_slot_until_another_is_much_nearer():
    layout, area = Layout([]), PixelBox(0, 0, 900, 900)
    usual = layout.place("a", (400, 400), (80, 20), area, [])
    blocked = PixelBox(0, 380, 900, 420)
    moved = layout.place("a", (400, 400), (80, 20), area, [blocked])
    assert moved != usual and layout.place("a", (400, 400), (80, 20), area, []) == moved
    layout.place("a", (400, 400), (80, 20), area, [PixelBox(0, 200, 900, 600)])
    assert layout.place("a", (400, 400), (80, 20), area, []) == usual


def test_arrows_have_the_length_that_the_legend_states():
    now = instant(
        reactions=(Reaction("pin", np.ones(3), np.array([0, 0, -3.0])),),
        velocities=np.array([[0, 0, 0], [0.15, 0, 0]]),
        spins=np.array([[0, 0, 0], [0, 3, 4]]),
        energy=Energy(0.2, -0.05, 0.1),
    )
    notes = annotate(now, READOUTS)
    assert [label.text for label in notes.labels] == ["pin 3.00 N", "arm 150 mm/s, 5.0 rad/s"]
    assert [text.partition(": ")[2] for text, _ in notes.legend[:2]] == [
        "100 mm of arrow is 5 N",
        "100 mm of arrow is 200 mm/s",
    ]
    spans = [arrow.points[1] - arrow.points[0] for arrow in notes.arrows]
    assert np.allclose(spans, [[0, 0, -0.06], [0.075, 0, 0]])
    assert notes.bars[-1][:2] == ("Total", pytest.approx(0.25))
    assert (quantity(0.9999, "N"), quantity(-1e-9, "J")) == ("1.00 N", "0.00 mJ")


def test_a_scale_holds_through_a_swing_and_shrinks_after_it():
    scale, times = Scale(0.01), np.arange(600) / 30
    values = np.abs(np.cos(2 * times)) * np.where(times < 10, 4, 0.15)
    fulls = np.array([scale.fit(*each) for each in zip(values, times, strict=True)])
    assert (fulls >= values).all() and np.count_nonzero(np.diff(fulls)) == 1
    assert fulls[[0, -1]] == pytest.approx([5, 0.2])
