"""A wheeled vehicle on Mars. MuJoCo, the extra `rover`, is imported when one is built."""

from hapticd.rover.simulator import Rover

__all__ = ["Rover"]
