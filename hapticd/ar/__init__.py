"""Markers in video, and mechanisms drawn over it. It needs the extra `ar`."""
