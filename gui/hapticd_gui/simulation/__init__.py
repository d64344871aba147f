"""The Simulation tab: choose something, feel it, and change it as you do."""

from hapticd_gui.simulation.tab import SimulationTab

__all__ = ["SimulationTab"]
