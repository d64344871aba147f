"""From an input and an output to a response, its modes, and how far each can be trusted."""

from hapticd_calibration.analysis.pipeline import analyze

__all__ = ["analyze"]
