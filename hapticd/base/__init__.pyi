# For the panel, and not promised to other programs.
from .errors import Amount as Amount
from .errors import Meant as Meant
from .errors import Parameter as Parameter
from .extras import needs as needs
from .files import MAX_TOML_BYTES as MAX_TOML_BYTES
from .files import read_text as read_text
from .files import writing as writing
from .model import read_versioned as read_versioned
from .model import write_versioned as write_versioned
from .page import as_png as as_png
from .progress import Progress as Progress
