from .mechanism import Mechanism as Mechanism
from .simulation import Simulation as Simulation
