"""A page that is made from a command's own options, and runs it as an errand."""

import os
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import click
from PySide6 import QtWidgets as W
from PySide6.QtCore import Signal
from PySide6.QtGui import QShowEvent

from hapticd import InputError
from hapticd.base import library
from hapticd_gui import dialogs
from hapticd_gui.forms import AUTO, Choice, Form, FormField, Switch, TextField
from hapticd_gui.session import PanelSession
from hapticd_gui.system.errand import Errand, Needs
from hapticd_gui.widgets import UNDER_TABS, button, column, label, row, sidebar, stack
from hapticd_gui.wording import relabelled

Values = Mapping[str, Any]  # by the names of a command's parameters
REPLACE = {"overwrite": "Replace one that was saved before"}
_ANSWERS = {"Yes": True, "No": False}
_DEFAULT = re.compile(r"\s*\[default: (.*)\]")


@dataclass(frozen=True, kw_only=True)
class Command:
    """Each labelled parameter gets a field, whose kind, tip and default are the command's."""

    words: str  # such as "devices weigh"
    title: str  # such as "The weighing"
    about: str
    action: str  # on its button
    labels: Mapping[str, str]
    needs: Needs = "nothing"
    offers: Mapping[str, library.Kind] = field(default_factory=dict)  # lists, from the library
    only_for: Mapping[str, Sequence[str]] = field(default_factory=dict)  # each source's own fields
    in_use: Callable[[Values], Values] = lambda _: {}  # defaults that depend on other fields
    question: str = ""  # asked first, in place of the command's own
    out: tuple[str, str] | None = None  # the name and kinds of a file to ask for


class CommandPage(W.QWidget):
    """Its form is in no configuration, so no file can choose a compiler or allow a force."""

    running = Signal(bool)

    def __init__(
        self,
        session: PanelSession,
        command: Command,
        given: Callable[[], Values] = dict,
        more: "Mapping[str, Callable[[CommandPage], object]] | None" = None,
        *,
        wide: bool = False,
    ) -> None:
        """`given` gives the values that have no field, and `more` further buttons."""
        super().__init__()
        self._session, self._command, self._given, self._more = session, command, given, more or {}
        self._wide = wide  # then its words are beside the fields, and not under them

    def showEvent(self, event: QShowEvent) -> None:
        if self.layout() is None:  # most pages are never opened
            self._build()
        self._refresh()

    def _build(self) -> None:
        command, parameters = self._command, _parameters(self._command.words)
        fields = [_field(parameters[key], command) for key in command.labels]
        if sources := tuple(command.only_for):
            fields.insert(0, Choice("source", "Plugged into", sources[0], options=sources))
        self.form, self.errand = Form(*fields), Errand(self._session, command.needs)
        go = button(command.action, self._ask, primary=self._wide)
        self._end = button("End", self.errand.end)
        more = [button(text, partial(act, self)) for text, act in self._more.items()]
        self._starters = [go, *more]
        buttons = row(*self._starters, self._end, None)
        about = label(command.about, wrap=True, faint=True)
        if self._wide:
            fields_and_buttons = sidebar(about, self.form, buttons)
            whole = row((fields_and_buttons, 1), (column(self.errand, None), 1))
        else:
            whole = sidebar(about, self.form, footer=column(self.errand, buttons))
        stack(self, whole, margins=UNDER_TABS)
        whole.show()
        self.form.changed.connect(self._refresh)
        self.errand.changed.connect(self._refresh)
        self.errand.changed.connect(lambda: self.running.emit(self.errand.running))

    def _hint(self, field: FormField, default: str) -> None:
        if isinstance(field, TextField):
            hint = f"{AUTO} ({default})" if default else field.tip
            self.form.widgets[field.key].setPlaceholderText(hint)
        else:
            self.form.in_use(field.key, default)

    def _refresh(self) -> None:
        for key, kind in self._command.offers.items():
            usual = self.form.fields[key].default
            self.form.offer(key, [*filter(None, [usual]), *library.entries(kind)])
        parameters = _parameters(self._command.words)
        in_use = self._command.in_use(self.form.values())
        for key in self._command.labels:
            if isinstance(each := self.form.fields[key], TextField) or each.default == AUTO:
                self._hint(
                    each, _shown(in_use[key]) if key in in_use else _default(parameters[key])
                )
            self.form.reveal(key, self._applies(key))
        for starter in self._starters:
            starter.setEnabled(not self.errand.running)
        self.form.setEnabled(not self.errand.running)
        self._end.setVisible(self.errand.running and self._command.needs != "hardware")

    def _applies(self, key: str) -> bool:
        sources = [source for source, keys in self._command.only_for.items() if key in keys]
        return not sources or self.form["source"] in sources

    def _ask(self) -> None:
        command = self._command
        values = {key: self.form[key] for key in command.labels if self._applies(key)}
        run = partial(self.run, command.words, command.title, **values, **self._given())
        if command.out:
            name, kinds = command.out
            dialogs.save_file(
                self, command.title, Path(name), kinds, lambda out: run(out=out, overwrite=True)
            )
        elif command.question and self._arguments(command.words, values) is not None:
            dialogs.ask(self, command.question, {"Go": partial(run, yes=True)})
        elif not command.question:
            run()

    def run(self, words: str, title: str, /, **values: Any) -> None:
        if (given := self._arguments(words, values)) is not None:
            labels = _labels(_parameters(words), self._command.labels)
            self.errand.run(title, words.split(), given, labels)
            if self.errand.running:
                self.form.fill({"overwrite": False})  # it allows one replacement

    def _arguments(self, words: str, values: Values) -> list[str] | None:
        try:
            return arguments(words, values, self._command.labels)
        except InputError as error:
            self.errand.words.say(str(error), "warning")
            return None


def arguments(words: str, values: Values, labels: Mapping[str, str]) -> list[str]:
    """As on the command line. What is empty or Auto is left to the command."""
    parameters, options, places = _parameters(words), [], []
    given = {key: value for key, value in values.items() if value not in ("", AUTO, False)}
    if empty := [labels[key] for key in values if parameters[key].required and key not in given]:
        raise InputError(f"Fill in {', '.join(empty)}.")
    for key, value in given.items():
        each = parameters[key]
        if labels.get(key) == "Save as" and not (
            library.is_name(value) or Path(value).is_absolute()
        ):
            raise InputError(
                "Save as: use letters, digits, hyphens and underscores, or a whole path."
            )
        if isinstance(each, click.Argument):
            places.append(str(value))
        elif each.secondary_opts or value is True:
            options.append((each.opts if _ANSWERS.get(value, value) else each.secondary_opts)[0])
        elif each.nargs > 1:
            for one in filter(str.strip, value.split(";")) if each.multiple else [value]:
                if len(numbers := [word.strip(",") for word in one.split()]) != each.nargs:
                    raise InputError(f"{labels[key]}: give {each.nargs}, with spaces between them.")
                _check_numbers(each, numbers, labels[key])
                options += [each.opts[0], *numbers]
        else:
            several = filter(str.strip, value.split(",")) if each.multiple else [str(value)]
            _check_numbers(each, typed := [one.strip() for one in several], labels.get(key, key))
            options += [f"{each.opts[0]}={one}" for one in typed]
    return [*options, "--", *places]


def _check_numbers(parameter: click.Parameter, typed: Sequence[str], label: str) -> None:
    kind = parameter.type.types[0] if isinstance(parameter.type, click.Tuple) else parameter.type
    whole = isinstance(kind, click.types.IntParamType)
    for word in typed if whole or isinstance(kind, click.types.FloatParamType) else ():
        try:
            kind.convert(word, None, None)
        except click.BadParameter:
            ends = ("from", getattr(kind, "min", None)), ("up to", getattr(kind, "max", None))
            bounds = "".join(f" {side} {end:g}" for side, end in ends if end is not None)
            wanted = f"whole number{bounds}, with" if whole else f"number{bounds}, with a point and"
            raise InputError(f"{label} is “{word}”. Give a {wanted} no unit.") from None


def _parameters(words: str) -> dict[str, click.Parameter]:
    from hapticd.cli import main  # which imports every subject's package

    command: Any = main
    for word in words.split():
        command = command.get_command(click.Context(command), word)
    return {each.name: each for each in command.params}


def _labels(parameters: Mapping[str, click.Parameter], labels: Mapping[str, str]) -> dict[str, str]:
    """By the names that the command's messages use."""
    return {
        each.opts[0].lstrip("-").replace("-", "_"): f"“{labels[key]}”"
        for key, each in parameters.items()
        if key in labels
    }


def _shown(value: object) -> str:
    if isinstance(value, bool):
        return "Yes" if value else "No"
    if isinstance(value, tuple):
        return " ".join(map(_shown, value))
    return f"{value:.10g}" if isinstance(value, float) else str(value or "none")


def _default(parameter: click.Parameter) -> str:
    if isinstance(parameter.envvar, str):
        return os.environ.get(parameter.envvar) or str(parameter.default)
    if stated := _DEFAULT.search(getattr(parameter, "help", None) or ""):
        return stated[1]
    plain = isinstance(parameter.default, str | int | float)
    return str(parameter.default) if plain else ""


def _field(parameter: click.Parameter, command: Command) -> FormField:
    key, text = str(parameter.name), _DEFAULT.sub("", getattr(parameter, "help", None) or "")
    tip = relabelled(text, _labels(_parameters(command.words), command.labels))
    about = key, command.labels[key]
    if key in command.offers:
        return Choice(*about, "" if parameter.required else AUTO, tip)
    if parameter.secondary_opts:
        return Choice(*about, AUTO, tip, options=(AUTO, *_ANSWERS))
    if isinstance(parameter.type, click.Choice):
        return Choice(*about, AUTO, tip, options=(AUTO, *parameter.type.choices))
    if getattr(parameter, "is_flag", False):
        return Switch(*about, False, tip)
    marks = "semicolons" if parameter.nargs > 1 else "commas"
    return TextField(*about, "", tip + f" Put {marks} between several." * parameter.multiple)
