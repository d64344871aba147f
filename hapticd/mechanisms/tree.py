"""Which joints carry the bodies, and which close loops."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from hapticd.mechanisms.mechanism import Joint

GROUND = "ground"


class Link(NamedTuple):
    joint: str
    parent: str
    child: str
    sign: int  # -1 if the joint names the child first
    closes: bool  # whether another joint carries the child already


def hang(bodies: Sequence[str], joints: Mapping[str, "Joint"]) -> list[Link]:
    """Every joint, with parents before their children."""
    links, reached = list[Link](), [GROUND]
    bound = {name: joint for name, joint in joints.items() if joint.type != "free"}

    def carry(name: str, parent: str) -> None:
        first, second = joints[name].between
        child, sign = (second, 1) if parent == first else (first, -1)
        links.append(Link(name, parent, child, sign, child in reached))
        reached.extend({child} - {*reached})

    def spread() -> None:
        for parent in reached:  # which grows
            for name in [name for name, joint in bound.items() if parent in joint.between]:
                del bound[name]
                carry(name, parent)

    spread()
    for name, joint in joints.items():
        if joint.type == "free":
            if joint.between[0] != GROUND:
                raise ValueError(f'`joint.{name}` is free, so `between` must begin with "{GROUND}"')
            if joint.between[1] in reached:
                raise ValueError(f"`joint.{name}` frees a body that other joints hold. Remove it")
            carry(name, GROUND)
            spread()
    if loose := [body for body in bodies if body not in reached]:
        raise ValueError(
            f"no joints lead from {GROUND} to `body.{loose[0]}`. Add one, which may be of "
            f'type = "free", or move its shapes to [body.{GROUND}]'
        )
    return links
