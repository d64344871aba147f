from .analysis import analyze as analyze
from .logbook import Logbook as Logbook
from .logbook import read_study as read_study
from .lsl import Streams as Streams
from .protocol import Protocol as Protocol
from .room import Room as Room
from .runner import Run as Run
from .runner import pilot as pilot
