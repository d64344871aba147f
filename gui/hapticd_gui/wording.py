"""The core's messages give their remedies as options of the command line. The panel has none."""

import re

_REMEDIES = {
    ", or pass --overwrite": "",
    "Give that code with --resume, or another": "Press Resume, or give another code",
    "the folder that --out named": "the study's folder",
    "use --connect": "connect to it on the System tab",
    "--stiffest": "Stiffest wall",
}
_QUOTED_OR_OPTION = re.compile(r"`[^`]*`|(?<=[ (])(--[a-z][a-z-]+)")


def without_options(text: str) -> str:
    """In the panel's words. An option that it has no words for is said to be the command line's."""
    for remedy, ours in _REMEDIES.items():
        text = text.replace(remedy, ours)
    return _QUOTED_OR_OPTION.sub(
        lambda found: f"the command line's `{found[1]}`" if found[1] else found[0], text
    )
