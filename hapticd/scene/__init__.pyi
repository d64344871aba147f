# For the panel, and not promised to other programs.
from .blending import scale_at as scale_at
from .drawing import load_with_meshes as load_with_meshes
from .drawing import triangles_to_draw as triangles_to_draw
from .measurement import Conditions as Conditions
from .scene import MESH_SUFFIXES as MESH_SUFFIXES
from .scene import Renderable as Renderable
from .soil import Stratum as Stratum
from .soil_measurement import PLATEAU as PLATEAU
from .soil_measurement import Known as Known
from .soil_measurement import SoilConditions as SoilConditions
from .solids import Faceted as Faceted
from .solids import SceneSurface as SceneSurface
from .solids import Solid as Solid
from .stability import Verdict as Verdict
from .texture import raw_path as raw_path
