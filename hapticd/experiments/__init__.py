"""Psychophysics: protocols, running them without losing a trial, and their analysis."""

from hapticd.experiments.logbook import Logbook, read_study
from hapticd.experiments.protocol import Protocol
from hapticd.experiments.runner import Run, pilot

__all__ = ["Logbook", "Protocol", "Run", "pilot", "read_study"]
