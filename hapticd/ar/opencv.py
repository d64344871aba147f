"""OpenCV itself, or the command that installs it."""

import os

from hapticd.errors import HapticError

os.environ.setdefault("OPENCV_LOG_LEVEL", "SILENT")  # we say what failed, in plainer words

try:
    import cv2
except ImportError:
    raise HapticError('Video and markers need OpenCV. Run: pip install "hapticd[ar]"') from None

__all__ = ["cv2"]
