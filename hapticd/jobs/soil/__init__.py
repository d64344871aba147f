"""Soil outside the tick: the formula, sweeps, sampling and fitting."""
