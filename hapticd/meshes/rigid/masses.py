"""Gives a URDF's links the masses that ROS would, and inertias that MuJoCo accepts."""

from collections import defaultdict
from contextlib import suppress
from xml.etree.ElementTree import Element

import numpy as np

SLIGHT = 1e-3  # kg, of a moving link that has neither a mass nor a shape
GYRATION = 0.03  # m, the radius that stands in for an inertia that no body can have
_MOMENTS = (("ixx", "ixy", "ixz"), ("ixy", "iyy", "iyz"), ("ixz", "iyz", "izz"))


def mend_masses(robot: Element) -> list[str]:
    """Returns what was assumed. A number that cannot be read is left for MuJoCo to refuse."""
    changed = defaultdict(list)
    for links in _rigid_groups(robot):
        with suppress(ValueError):
            if any(_mass(link) > 0 for link in links):
                for link in links:
                    if _mass(link) == 0:  # MuJoCo would fill its shapes with water
                        _set(link, 0.0)
                    elif not _is_possible(link):
                        _set(link, _mass(link))
                        changed["An impossible inertia is replaced"].append(link)
            elif any(link.find("collision") is not None for link in links):
                for link in links:
                    link[:] = [each for each in link if each.tag != "inertial"]
                changed["No mass is given, so water's density is taken"].append(links[0])
            elif links[0].get("name") != "world":
                _set(links[0], SLIGHT)
    return [
        f"{what} in {len(links)} link(s), such as {links[0].get('name')!r:.80}."
        for what, links in changed.items()
    ]


def _rigid_groups(robot: Element) -> list[list[Element]]:
    groups = {link.get("name"): [link] for link in robot.iterfind("link")}
    for joint in robot.iterfind("joint[@type='fixed'][parent][child]"):
        ends = [groups.get(joint.findall(end)[0].get("link")) for end in ("parent", "child")]
        if ends[0] and ends[1] and ends[0] is not ends[1]:
            ends[0] += ends[1]
            groups |= {link.get("name"): ends[0] for link in ends[1]}
    return list({id(group): group for group in groups.values()}.values())


def _mass(link: Element) -> float:
    mass = link.find("inertial/mass")
    return 0.0 if mass is None else float(mass.get("value", 0))


def _is_possible(link: Element) -> bool:
    if (given := link.find("inertial/inertia")) is None:
        return False
    low, middle, high = np.linalg.eigvalsh([[float(given.get(k, 0)) for k in r] for r in _MOMENTS])
    return not (low < 1e-14 or low + middle < high * (1 - 1e-9))


def _set(link: Element, mass: float) -> None:
    """Keeps its centre of mass."""
    moments = {key: "0" for row in _MOMENTS for key in row}
    moments |= dict.fromkeys(("ixx", "iyy", "izz"), repr(mass * GYRATION**2))
    inertial = Element("inertial")
    inertial.extend(link.findall("inertial/origin"))
    inertial.extend([Element("mass", value=repr(mass)), Element("inertia", moments)])
    link[:] = [*(each for each in link if each.tag != "inertial"), inertial]
