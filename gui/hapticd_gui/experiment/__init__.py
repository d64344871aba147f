from hapticd_gui.experiment.tab import ExperimentTab

__all__ = ["ExperimentTab"]
