"""`premises install-lean`: add abduce's Lake package to a Lean project."""

import re
import sys
from dataclasses import dataclass
from pathlib import Path

from abduce.core.answers import HtmlRenderable
from abduce.core.errors import InputError
from abduce.core.io.files import PathLike, read_text
from abduce.core.options import ForceOption, accept_options, define_options

_COMMAND = "premises install-lean"
_PACKAGE = Path(__file__).parents[1] / "integrations" / "lean" / "package"
_REQUIREMENTS = {".toml": '[[require]]\nname = "abduce"\npath = "{}"\n', ".lean": 'require abduce from "{}"\n'}
_LEAN_REQUIREMENT = re.compile(r"^require\s+[«\"]?abduce\b", re.MULTILINE)


@define_options
class InstallLeanOptions(ForceOption):
    pass


@dataclass(frozen=True)
class LeanInstallation(HtmlRenderable):
    """The Lake configuration that requires the package, the package's directory, and the Python that it calls."""

    lakefile: str
    package: str
    python: str


@accept_options(InstallLeanOptions)
def install_lean(project: PathLike, options: InstallLeanOptions) -> LeanInstallation:
    """Copy the Lake package into the directory `project`, require it in the lakefile, and build it.

    A file of the package that was edited is replaced only with `force`.
    """
    from abduce.core.io.outputs import OutputFile
    from abduce.core.progress import show_progress
    from abduce.premises.data.lean.project import PACKAGE_DIRECTORY, Project

    target = Project(Path(project))
    lakefile, package = target.find_lakefile(), target.directory / PACKAGE_DIRECTORY
    sources = [_PACKAGE / "lakefile.toml", *_PACKAGE.rglob("*.lean")]
    contents = {package / source.relative_to(_PACKAGE): source.read_bytes() for source in sources}
    contents[package / ".gitignore"] = b"/.lake\n"
    outputs = [
        (OutputFile(path, _COMMAND, force=options.force), content)
        for path, content in contents.items()
        if not path.is_file() or path.read_bytes() != content
    ]
    configuration = read_text(lakefile, keep_newlines=True)
    if not _requires_package(lakefile, configuration):
        requirement = "\n" + _REQUIREMENTS[lakefile.suffix].format(PACKAGE_DIRECTORY)
        requirement = ("" if configuration.endswith("\n") else "\n") + requirement
        configuration += requirement.replace("\n", "\r\n") if "\r\n" in configuration else requirement
        _requires_package(lakefile, configuration)  # The result is invalid if `require` is an inline array.
        outputs.append((OutputFile(lakefile, _COMMAND, force=True), configuration.encode()))
    outputs.append((OutputFile(target.data_directory / "python", _COMMAND, force=True), f"{sys.executable}\n".encode()))
    target.run_lake("--version")
    for output, content in outputs:
        output.write(content)
    with show_progress("Building the Lake package"):
        manifest = target.directory / "lake-manifest.json"
        if not manifest.is_file() or '"abduce"' not in read_text(manifest):
            target.run_lake("update", "--keep-toolchain", "abduce")
        target.run_lake("build", "@abduce")
    return LeanInstallation(str(lakefile), str(package), sys.executable)


def _requires_package(lakefile: Path, configuration: str) -> bool:
    import tomllib

    if lakefile.suffix == ".lean":
        return _LEAN_REQUIREMENT.search(configuration) is not None
    try:
        requirements = tomllib.loads(configuration).get("require", ())
    except tomllib.TOMLDecodeError as error:
        remedy = 'Make it valid TOML, with a requirement that has name = "abduce" and path = ".abduce".'
        raise InputError(f"cannot be extended: {error}", file=lakefile, remedy=remedy) from None
    return any(isinstance(entry, dict) and entry.get("name") == "abduce" for entry in requirements)
