"""System identification and calibration: `hapticd sysid`, and the tasks behind it."""
