"""The one family of errors. Each message names the cause and, where there is one, the remedy."""


class HapticError(Exception):
    """Anything that hapticd refuses or cannot do."""


class InputError(HapticError):
    """A file, name or value that cannot be used."""

    def __str__(self) -> str:
        """It may quote any length of input. The place comes first and the remedy last."""
        text = super().__str__()
        return text if len(text) <= 2500 else f"{text[:1500]} [...] {text[-500:]}"


class DeviceError(HapticError):
    """A device that is missing, closed or in the wrong state for the request."""


class FaultError(DeviceError):
    """The safety stage has latched a fault: force is zero until a reset."""

    def __init__(self, cause: str, explanation: str) -> None:
        super().__init__(f"Fault {cause}: {explanation} Force is zero until a reset.")
        self.cause, self.explanation = cause, explanation
