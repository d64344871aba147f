"""Every method. Each module adds its own as it is imported."""

from hapticd.service import sites
from hapticd.service.methods import METHODS, Method

__all__ = ["METHODS", "Method", "sites"]
