"""A wheeled vehicle on Mars. MuJoCo, the extra `rover`, is imported when one is built."""

from hapticd.rover.simulator import GRAVITY, Rover, State

__all__ = ["GRAVITY", "Rover", "State"]
