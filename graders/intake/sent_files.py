"""An upload of several files, or of a zip, as notebooks and the files that go beside them."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from tempfile import NamedTemporaryFile

from graders.errors import ArbresError
from graders.lms.archive import Entry, Listing, common_folder, is_notebook, is_zip, zip_listing
from graders.notebook.modules import file_for
from graders.notebook.notices import NeedsReview
from graders.notebook.requirements import REQUIREMENTS
from graders.notebook.self_checks import KIT
from graders.store.folders import RESERVED, Bounds


@dataclass(frozen=True)
class SideFiles:
    """What an assignment has beside its notebooks."""

    editable: Collection[str]
    given: Collection[str]
    bounds: Bounds


def sort_out(sent: Mapping[str, Path], side: SideFiles) -> tuple[dict[str, Path], dict[str, Path]]:
    """The notebooks, by the names that they came with, and the other files, by their places.

    A lone file is taken for a notebook, whatever its name, unless it is one that students edit.
    """
    files = {name: path for each in sent.items() for name, path in _unpacked(*each, side.bounds)}
    others: dict[str, Path] = {}
    for expected in side.editable:
        names = file_for(expected, files)
        if len({files[name].read_bytes() for name in names}) > 1:
            raise NeedsReview("several-modules", ", ".join(names))
        for name in names:
            others[expected] = files.pop(name)
    if len(files) == 1 and not others and files.keys() == sent.keys():
        return files, {}
    notebooks = {name: files.pop(name) for name in list(files) if is_notebook(name)}
    if not (notebooks or others):
        raise NeedsReview("no-notebook", ", ".join(files or sent))
    wrapper = "".join(f"{part}/" for part in common_folder(tuple(n.split("/")) for n in notebooks))
    usual = {*side.given, *RESERVED, REQUIREMENTS}
    own = {name.removeprefix(wrapper): path for name, path in files.items()}
    own = {n: path for n, path in own.items() if n not in usual and KIT not in n.split("/")}
    clashes = {parent.as_posix() for name in own | others for parent in Path(name).parents}
    return notebooks, {n: path for n, path in own.items() if n not in clashes} | others


def _unpacked(name: str, path: Path, bounds: Bounds) -> Iterator[tuple[str, Path]]:
    """Each file gets a name of ours on disk, beside the upload."""
    with path.open("rb") as file:
        if not (file.read(4) == b"PK\x03\x04" and (is_zip(name) or is_notebook(name))):
            (listing := Listing()).add(name, 0, True, bytes)
            yield "/".join(listing.entries[0].parts) if listing.entries else "notebook", path
            return
        try:
            entries = [e for e in zip_listing(file, name).entries if not e.is_checkpoint]
            _require_within(entries, bounds)
            for entry in entries:
                with NamedTemporaryFile(dir=path.parent, delete=False) as copy:
                    copy.write(entry.read())
                yield "/".join(entry.parts), Path(copy.name)
        except ArbresError as error:
            raise NeedsReview("unreadable", name) from error


def _require_within(entries: list[Entry], bounds: Bounds) -> None:
    if len(entries) > bounds.files:
        raise NeedsReview("too-large", f"{bounds.files} files")
    if sum(entry.size for entry in entries) > bounds.bytes:
        raise NeedsReview("too-large", f"{bounds.bytes // 2**20} MB")
