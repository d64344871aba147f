"""OpenCV itself, or the command that installs it."""

from hapticd.errors import HapticError

try:
    import cv2
except ImportError:
    raise HapticError('Video and markers need OpenCV. Run: pip install "hapticd[ar]"') from None

__all__ = ["cv2"]
