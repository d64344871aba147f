from .backfill import Backfill as Backfill
from .cab import Cab as Cab
from .controls import profile_for as profile_for
from .datasheet import DataSheet as DataSheet
from .fitting import fit as fit
from .loading import Loading as Loading
from .machine import Bucket as Bucket
from .machine import Machine as Machine
from .pipe import PipeTrench as PipeTrench
from .simulator import Excavator as Excavator
from .site import Site as Site
from .trench import Trench as Trench
from .worksite import Worksite as Worksite

# isort: split
# For the panel, and not promised to other programs.
from .attempt import TASKS as TASKS
from .attempt import AnyTask as AnyTask
from .attempt import Attempt as Attempt
from .attempt import load_task as load_task
from .buried import extent as extent
from .fitting import Fit as Fit
from .journal import Journal as Journal
from .linkage import JOINTS as JOINTS
from .linkage import rods as rods
from .machine import OUTLINE as OUTLINE
from .machine import Cylinder as Cylinder
from .outline import Sizes as Sizes
from .outline import TruckSizes as TruckSizes
from .parking import parked as parked
from .shift import work as work
from .simulator import HAZARDS as HAZARDS
from .simulator import State as State
from .sound import Mood as Mood
from .speaker import Speaker as Speaker
from .staking import StakedTask as StakedTask
from .task import Tape as Tape
from .truck import rim_of as rim_of
