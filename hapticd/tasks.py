"""Long work on a device that a package can add, through the entry points `hapticd.tasks`."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from importlib.metadata import entry_points
from typing import TYPE_CHECKING, Any, Generic, TypeVar, cast

from hapticd.errors import InputError
from hapticd.progress import Progress
from hapticd.scene.model import Model
from hapticd.scene.profile import Profile

if TYPE_CHECKING:
    from hapticd.servo.port import Laws
    from hapticd.servo.stage import Stage

P = TypeVar("P", bound=Model)
R = TypeVar("R", bound=Model)


@dataclass(frozen=True)
class Task(Generic[P, R]):
    """Its parameters and its result are models, so it runs in the service as it does in-process."""

    params: type[P]
    result: type[R]
    run: Callable[["Stage", P, Progress], R]
    # The force laws for a `Drive`'s plan. A recording keeps the plan, to replay them.
    laws: Callable[[Profile, Mapping[str, Any]], "Laws"]


@cache
def find_task(name: str) -> Task[Any, Any]:
    points = entry_points(group="hapticd.tasks")
    if name not in points.names:
        raise InputError(f"There is no task {name!r:.60}. Try {', '.join(sorted(points.names))}.")
    return cast(Task[Any, Any], points[name].load())
