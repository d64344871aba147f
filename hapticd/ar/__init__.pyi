# For the panel, and not promised to other programs.
from .board import Board as Board
from .calibration import LensFit as LensFit
from .calibration import calibrate_from as calibrate_from
from .camera import Image as Image
from .filming import writing_video as writing_video
from .layout import Layout as Layout
from .layout import PixelBox as PixelBox
from .layout import leader as leader
from .markers import Markers as Markers
from .markers import pattern as pattern
from .overlay import ONTO_DESK as ONTO_DESK
from .overlay import SUN as SUN
from .overlay import Overlay as Overlay
from .printing import save_to_print as save_to_print
from .readouts import Callout as Callout
from .readouts import Notes as Notes
from .readouts import Scales as Scales
from .readouts import annotate as annotate
from .readouts import quantity as quantity
from .show import Shot as Shot
from .show import Show as Show
from .show import TouchEnded as TouchEnded

READOUTS: tuple[str, ...]

def missing_extra() -> str | None: ...
