"""`ar detect` and `ar track`, and the group that holds the other `ar` commands."""

from contextlib import suppress
from pathlib import Path
from typing import Any

import click

from hapticd.cli import ar_setup, common
from hapticd.errors import InputError

camera = click.option(
    "--camera",
    metavar="NAME",
    help="A calibration: its name, its file, or OpenCV's YAML.  [default: a guess]",
)


@click.group(commands=[ar_setup.calibrate, ar_setup.markers, ar_setup.board])
def ar() -> None:
    """Track printed markers in video, and draw mechanisms over it."""


@ar.command()
@click.argument("image", type=common.FILE)
@ar_setup.dictionary
@camera
@click.option("--size", type=float, help="The black square's side in m, to get poses.")
@click.option("--out", type=common.FILE, help="Write the picture with its markers outlined.")
@common.overwrite
@common.as_json
def detect(
    image: Path,
    dictionary: str,
    camera: str | None,
    size: float | None,
    out: Path | None,
    overwrite: bool,
    as_json: bool,
) -> None:
    """List the markers in a picture."""
    from hapticd.ar import survey
    from hapticd.ar.camera import Camera
    from hapticd.ar.frames import size_of
    from hapticd.ar.markers import Markers
    from hapticd.ar.pictures import read_picture, write_picture

    dictionary = Markers(dictionary=dictionary, **ar_setup.given(size=size)).dictionary
    picture = read_picture(image)
    lens = Camera.for_video(camera, size_of(picture))
    if size and lens.caveat:
        common.warn(lens.caveat)
    found = survey.detect(picture, dictionary, lens, size)
    result: dict[str, Any] = {"markers": found, "dictionary": dictionary}
    lines = [f"{len(found)} marker{'s' * (len(found) != 1)} of {dictionary}"]
    for marker in found:
        x, y = (sum(axis) / 4 for axis in zip(*marker["corners"], strict=True))
        place = ", ".join(f"{each:.4f}" for each in marker.get("position", ()))
        lines.append(f"{marker['id']:4}  at ({x:.1f}, {y:.1f}) px" + f", ({place}) m" * bool(place))
    if size:
        result["calibrated"] = lens.calibrated
    if not found:
        others = result["other_dictionaries"] = survey.other_dictionaries(picture)
        lines += [f"--dictionary {name} finds {count}." for name, count in others.items()] or [
            "No other dictionary finds any. A marker needs a white border, and no mirroring."
        ]
    if out:
        write_picture(out, survey.annotated(picture, found), overwrite)
        result["out"] = str(out)
        lines.append(f"Wrote {out}")
    common.emit(result, "\n".join(lines), as_json)


@ar.command()
@click.argument("source")
@click.option("--out", type=common.FILE, required=True, help="The CSV file of poses.")
@camera
@ar_setup.marker_options
@click.option("--seconds", type=click.FloatRange(0, min_open=True), help="Stop after this long.")
@click.option("--rate", type=float, help="Frames a second.  [default: the video's, or 30]")
@ar_setup.resolution
@common.overwrite
@common.as_json
def track(
    source: str,
    out: Path,
    camera: str | None,
    seconds: float | None,
    rate: float | None,
    resolution: tuple[int, int] | None,
    overwrite: bool,
    as_json: bool,
    **options: Any,
) -> None:
    """Write the pose of the hand's marker in the world marker's frame, for each frame.

    SOURCE is a camera's number, a video, a folder of images, or `generated`. Ctrl+C ends a live
    recording, and keeps it.
    """
    from hapticd.ar import survey
    from hapticd.ar.markers import Markers
    from hapticd.ar.sources import open_source
    from hapticd.ar.tracking import Tracker
    from hapticd.ar.webcam import Unplugged
    from hapticd.files import check_target, writing
    from hapticd.tables.write import write_rows

    check_target(out, overwrite)
    markers, rows = Markers(**ar_setup.given(**options)), []
    video, lens = open_source(source, camera, markers, rate, resolution)
    if lens.caveat:
        common.warn(lens.caveat)
    tracker = Tracker(lens, markers)
    with video, suppress(*[KeyboardInterrupt] * video.live):
        try:
            for row in survey.rows(video, tracker, seconds):
                rows.append(row)
        except Unplugged as error:
            common.warn(f"{error} What came before is kept.")
    counts = survey.counts(tracker)
    lines = marker_lines(counts)
    if not rows:
        raise InputError(
            f"Markers {markers.world} and {markers.hand} of {markers.dictionary} were not both "
            f"seen. {'. '.join(lines)}. Run `hapticd ar detect` on one frame to see what is there."
        )
    with writing(out, overwrite) as path, path.open("w", encoding="utf-8", newline="") as file:
        write_rows(file, survey.COLUMNS, rows)
    simulated = bool(rows[0]["simulated"])
    lines += [f"{video.dropped} frames were dropped."] * bool(video.dropped)
    lines.append(f"Wrote {len(rows)} poses{' (simulated)' * simulated} to {out}")
    result = {"rows": len(rows), **counts, "dropped": video.dropped, "simulated": simulated}
    result |= {"calibrated": lens.calibrated, "out": str(out)}
    common.emit(result, "\n".join(lines), as_json)


def marker_lines(counts: dict[str, dict[str, int]]) -> list[str]:
    return [
        f"The {role}'s marker: " + ", ".join(f"{n} {what}" for what, n in count.items())
        for role, count in counts.items()
    ]
