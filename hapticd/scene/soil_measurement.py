"""What is kept with a soil about the runs that it was fitted to."""

from hapticd.scene.model import Model


class SoilMeasurement(Model):
    source: str  # the specimen or the file
    simulated: bool
    version: str  # of hapticd
