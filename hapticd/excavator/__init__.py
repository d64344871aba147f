"""An excavator simulator, and its bucket-soil model alone."""

from hapticd.excavator.machine import Bucket, Machine
from hapticd.excavator.simulator import Excavator
from hapticd.excavator.site import Site
from hapticd.excavator.worksite import Worksite

__all__ = ["Bucket", "Excavator", "Machine", "Site", "Worksite"]
