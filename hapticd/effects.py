"""The forces that a scene may have beside its objects."""

from hapticd.scene.effects import (
    ConstantForce,
    Coupling,
    Friction,
    Lever,
    LineConstraint,
    Magnet,
    PlaneConstraint,
    Spring,
    Vibration,
    Viscosity,
)

__all__ = [
    "ConstantForce",
    "Coupling",
    "Friction",
    "Lever",
    "LineConstraint",
    "Magnet",
    "PlaneConstraint",
    "Spring",
    "Vibration",
    "Viscosity",
]
