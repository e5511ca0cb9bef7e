"""Prompts are Jinja templates. A file of the same name in the workspace's prompts folder replaces ours.

One in a folder within that, named for a source, replaces both for that source.
"""

from collections.abc import Iterable, Mapping
from pathlib import Path

from jinja2 import FileSystemLoader, StrictUndefined, TemplateError, meta
from jinja2.sandbox import SandboxedEnvironment

from motionatlas_dagster.core.hashing import digest
from motionatlas_dagster.errors import InputError, SetupError

BUILT_IN = sorted(Path(__file__).parents[1].glob("*/prompts"))
SUFFIX = ".j2"


def built_in_prompts() -> dict[str, Path]:
    return {file.name: file for folder in BUILT_IN for file in sorted(folder.glob(f"*{SUFFIX}"))}


class Prompts:
    """Values are put into a template as text; they are never read as templates themselves."""

    def __init__(
        self, overrides: Path | None = None, values: Mapping[str, object] | None = None, source: str | None = None
    ) -> None:
        """Every template is given `values`. Among them is `group`, which is empty but in the prompts about one."""
        folders = list(BUILT_IN)
        for folder in (overrides, overrides and source and overrides / source):
            if folder and folder.is_dir():
                _refuse_unknown_names(folder)
                folders.insert(0, folder)
        self._loader = FileSystemLoader(folders, encoding="utf-8-sig")
        self._environment = SandboxedEnvironment(
            loader=self._loader, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True, auto_reload=False
        )
        self._environment.globals |= {"group": (), **(values or {})}

    def render(self, name: str, /, **values: object) -> str:
        try:
            return self._environment.get_template(name + SUFFIX).render(values).strip()
        except (TemplateError, TypeError) as error:
            raise SetupError(f"{self._source(name + SUFFIX)[1]}: {error}. It is given: {', '.join(values)}") from error

    def fingerprint(self, *names: str) -> str:
        """Changes when one of these templates does, or one that they include."""
        return digest([self._with_includes(name + SUFFIX, ()) for name in names])

    def check(self) -> None:
        """Refuse a template that does not parse, before any work is done."""
        self.fingerprint(*(name.removesuffix(SUFFIX) for name in built_in_prompts()))

    def text(self, file: str) -> str | None:
        return self._source(file)[0] if file in self._loader.list_templates() else None

    def edited(self, files: Iterable[str]) -> dict[str, str]:
        """The text of each of these, and of each that they include, where it is not the one that is built in."""
        found, ours = list(files), Prompts()
        for file in found:
            found += [name for name in self._includes(*self._source(file)) if name not in found]
        return {file: text for file in found if (text := self._source(file)[0]) != ours.text(file)}

    def _with_includes(self, file: str, within: tuple[str, ...]) -> list[object]:
        text, path = self._source(file)
        if file in within:
            raise SetupError(f"{path}: includes itself")
        return [text, *(self._with_includes(name, (*within, file)) for name in self._includes(text, path))]

    def _includes(self, text: str, path: str) -> list[str]:
        try:
            return [name for name in meta.find_referenced_templates(self._environment.parse(text)) if name]
        except TemplateError as error:
            raise SetupError(f"{path}, line {getattr(error, 'lineno', '?')}: {error.message}") from error

    def _source(self, file: str) -> tuple[str, str]:
        try:
            text, path, _ = self._loader.get_source(self._environment, file)
        except (TemplateError, UnicodeDecodeError) as error:
            raise SetupError(f"prompt {file}: missing, or not UTF-8 text ({error})") from error
        return text, path


def _refuse_unknown_names(folder: Path) -> None:
    """A misnamed override would be ignored without a word. Names starting with _ are the user's own includes."""
    known = built_in_prompts()
    stems = {Path(name).stem for name in known}
    for file in folder.iterdir():
        meant_as_prompt = file.suffix.lower() == SUFFIX or (
            file.name.lower().partition(".")[0] in stems and file.suffix.lower() in (".txt", ".md", ".jinja", ".jinja2")
        )
        if meant_as_prompt and file.name not in known and not file.name.startswith((".", "_")):
            raise InputError(f"{file}: replaces no prompt. The prompts are: {', '.join(known)}")
