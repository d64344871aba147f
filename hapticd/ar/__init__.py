"""Markers in video, and mechanisms drawn over it. It needs the extra `ar`."""

READOUTS = ("reactions", "speeds", "energy")  # here, since the commands list them without OpenCV
