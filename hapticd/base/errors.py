"""The one family of errors. Each names the cause and, where there is one, the remedy.

A message is made of parts: text, amounts, and the parameters that would mend it. The command line
and the panel each word the last two for their own user, and neither rewrites the other's text.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self


@dataclass(frozen=True)
class Parameter:
    """Something that the user can give. It is named as its option is, with underscores."""

    name: str
    example: str = ""  # of its value, or a placeholder in capitals

    def __str__(self) -> str:
        return f"--{self.name.replace('_', '-')} {self.example}".rstrip()


@dataclass(frozen=True)
class Amount:
    """A value, or a point's coordinates, in an SI unit."""

    value: float | tuple[float, ...]
    unit: str

    def __str__(self) -> str:
        if isinstance(self.value, tuple):
            return f"({', '.join(f'{each:.4g}' for each in self.value)}) {self.unit}"
        return f"{self.value:.4g} {self.unit}"


@dataclass(frozen=True)
class Meant(Amount):
    """What a figure comes to in SI, if it was given in the unit `given_in` by mistake."""

    given_in: str

    def __str__(self) -> str:
        return f" If it is in {self.given_in}, give {float(f'{self.value:.6g}'):.10g}."


Part = str | Parameter | Amount


class Remark(str):
    """A warning that has parts, as an error does. As text, it is in the command line's words."""

    parts: tuple[Part, ...]

    def __new__(cls, *parts: Part) -> Self:
        remark = super().__new__(cls, "".join(map(str, parts)))
        remark.parts = parts
        return remark


class HapticError(Exception):
    """Anything that hapticd refuses or cannot do. `where` is the file or the place at fault.

    Another error or a remark may be given among the parts, and is quoted with its own.
    """

    def __init__(self, *parts: "Part | HapticError", where: object = None) -> None:
        self.where = None if where is None else str(where)
        self.parts: tuple[Part, ...] = ()
        for part in parts:
            if isinstance(part, HapticError):
                self.parts += part._placed()
            else:
                self.parts += part.parts if isinstance(part, Remark) else (part,)
        super().__init__(*self.parts)

    def _placed(self) -> tuple[Part, ...]:
        return self.parts if self.where is None else (f"{self.where}: ", *self.parts)

    def worded(self, word: Callable[[Parameter | Amount], str]) -> str:
        """The message, in the caller's words. A very long one loses its middle."""
        text = "".join(
            word(p) if isinstance(p, Parameter | Amount) else str(p) for p in self._placed()
        )
        return text if len(text) <= 2500 else f"{text[:1500]} [...] {text[-500:]}"

    def __str__(self) -> str:
        """In the command line's words."""
        return self.worded(str)


class InputError(HapticError):
    """A file, name or value that cannot be used."""


class DeviceError(HapticError):
    """A device that is missing, closed or in the wrong state for the request."""


class FaultError(DeviceError):
    """The safety stage has latched a fault. A device that is out of reach may still be pushing."""

    def __init__(self, cause: str, explanation: str) -> None:
        super().__init__(f"Fault {cause}: {explanation} No force is commanded until a reset.")
        self.cause, self.explanation = cause, explanation
