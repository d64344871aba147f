from .cab import Cab as Cab
from .controls import profile_for as profile_for
from .machine import Bucket as Bucket
from .machine import Machine as Machine
from .simulator import Excavator as Excavator
from .site import Site as Site
from .trench import Trench as Trench
from .worksite import Worksite as Worksite
