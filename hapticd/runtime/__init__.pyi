# For the panel, and not promised to other programs.
from .direction_check import check_directions as check_directions
from .recording.replay import Frame as Frame
from .recording.replay import Replay as Replay
from .status import Calibrated as Calibrated
from .status import Devices as Devices
from .status import Library as Library
from .status import RecordingStatus as RecordingStatus
from .status import Status as Status
