"""A sheet that was uploaded or pasted, read as the commands read a file."""

import tempfile
from pathlib import Path

from starlette.datastructures import UploadFile

from graders.errors import ArbresError
from graders.lms.sheets import Sheet, read_sheet
from graders.web.people import Post


def uploaded_sheet(post: Post) -> Sheet:
    sent = post.form.get("sheet")
    if not isinstance(sent, UploadFile) or not sent.filename:
        raise ArbresError("Choose a file first.")
    return sheet_of(sent.file.read(), sent.filename, post.text("encoding") or None)


def sheet_of(content: bytes, name: str, encoding: str | None = "utf-8") -> Sheet:
    """All that is said of the sheet calls it by `name`."""
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "sheet")).write_bytes(content)
        try:
            sheet = read_sheet(path, encoding)
        except ArbresError as error:
            raise ArbresError(str(error).replace(str(path), name)) from None
    sheet.table.path = Path(name)
    sheet.notes = [note.replace(str(path), name) for note in sheet.notes]
    return sheet
