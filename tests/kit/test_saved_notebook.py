"""A tick is true of the saved notebook. A real kernel is driven as JupyterLab drives it."""

import os
import random
import shutil
from contextlib import closing

import nbformat
import pytest
from jupyter_client import KernelManager

from tests.support import Grading, blank, model, solved

pytestmark = pytest.mark.long

GINI = model()["gini"]
WRONG = "def gini(e):\n    return 0.25"
HELPER = "def part(e):\n    return sum(e) / len(e) if e else 0"
WRONG_HELPER = "def part(e):\n    return 0.5"
WITH_HELPER = "def gini(e):\n    return DEUX * part(e) * (1 - part(e))"


class Editor:
    def __init__(self, folder, tp="tp1"):
        self.path, self.notebook = folder / f"{tp}.ipynb", blank(tp)
        self.save()
        self.start()

    def start(self):
        self.kernel = KernelManager()
        env = os.environ | {"JPY_SESSION_NAME": str(self.path)}
        self.kernel.start_kernel(cwd=self.path.parent, env=env)
        self.client = self.kernel.client()
        self.client.start_channels()
        self.client.wait_for_ready(60)

    def close(self):
        self.client.stop_channels()
        self.kernel.shutdown_kernel(now=True)

    def restart(self):
        """A client that reconnects may miss the first outputs, so it is replaced too."""
        self.close()
        self.start()

    def cell(self, id):
        return next((cell for cell in self.notebook.cells if cell.id == id), None)

    def edit(self, id, code, above=False):
        if not self.cell(id):
            at = self.notebook.cells.index(self.cell("gini" if above else "sce"))
            self.notebook.cells.insert(at, nbformat.v4.new_code_cell(id=id))
        self.cell(id).source = code

    def delete(self, id):
        self.notebook.cells = [cell for cell in self.notebook.cells if cell.id != id]

    def save(self):
        nbformat.write(self.notebook, self.path)

    def run(self, id, typed=None, above=False, sends_id=True):
        if typed:
            self.edit(id, typed, above)
        content = {"code": self.cell(id).source, "silent": False, "stop_on_error": False}
        metadata = {"cellId": id} if sends_id else {}
        request = self.client.session.msg("execute_request", content, metadata=metadata)
        self.client.shell_channel.send(request)
        said = ""
        while True:
            reply = self.client.get_iopub_msg(timeout=60)
            if reply["parent_header"].get("msg_id") == request["header"]["msg_id"]:
                content = reply["content"]
                said += content.get("data", {}).get("text/plain", "") + content.get("ename", "")
                if content.get("execution_state") == "idle":
                    return said

    def check(self):
        return self.run("test_gini")

    def solve(self):
        self.notebook = blank()
        self.run("helper", HELPER, above=True)
        self.run("constant", "UN = 1", above=True)
        self.run("derived", "DEUX = UN + 1", above=True)
        self.run("gini", WITH_HELPER)
        self.save()
        assert self.check().startswith("✔")


@pytest.fixture(scope="module")
def opened(released, tmp_path_factory):
    folder = tmp_path_factory.mktemp("desk") / "tp1"
    editor = Editor(shutil.copytree(released("tp1") / "release/tp1", folder))
    yield editor
    editor.close()


@pytest.fixture
def editor(opened):
    opened.run("test_gini")
    opened.solve()
    return opened


@pytest.mark.parametrize(
    ("cell", "code", "said"),
    [
        ("gini", WRONG, "Exécutez la cellule qui commence par `def gini"),
        ("gini", f"1 / 0\n{WITH_HELPER}", "commence par `1 / 0"),
        ("gini", "def gini(e)\n    return 0", "commence par `def gini"),
        ("helper", WRONG_HELPER, "commence par `def part"),
        ("constant", "UN = 2", "commence par `UN = 2"),
        ("helper", "", "connaît encore `part`"),
        ("constant", "", "connaît encore `UN`"),
        ("copy", WRONG, "redéfinit `gini` plus bas"),
        ("gini", WITH_HELPER.replace(":\n", ':  # oui\n\n    "Doc."\n'), "✔"),
        ("sce", "def sce(v) oups", "✔"),
        ("copy", "def gini(e):\n    raise NotImplementedError", "✔"),
        ("copy", "for part in range(3):\n    gini = part + 1", "✔"),
    ],
)
def test_a_cell_that_is_saved_and_not_run(editor, cell, code, said):
    editor.edit(cell, code)
    editor.save()
    assert said in (report := editor.check())
    assert ("✔" in report) == (said == "✔")


def test_a_right_answer_that_is_not_saved_yet_is_no_failure(editor):
    editor.run("gini", GINI)
    report = editor.check()
    assert report.startswith("… `gini` réussit")
    assert "Enregistrez" in report
    assert "Error" not in report
    editor.save()
    assert editor.check().startswith("✔")


def test_a_variable_must_be_computed_again_after_its_input_changes(editor):
    editor.run("constant", "UN = 5")
    editor.save()
    assert "commence par `DEUX" in editor.check()


def test_a_deleted_import_is_missed(editor):
    editor.run("import", "from fractions import Fraction", above=True)
    editor.run("helper", HELPER.replace("else 0", "else int(Fraction(0))"))
    editor.delete("import")
    editor.save()
    assert "connaît encore `Fraction`" in editor.check()


def test_the_file_that_vs_code_names_is_read(editor):
    editor.restart()
    other = editor.path.with_name("code.ipynb")
    editor.run("name", f"__vsc_ipynb_file__ = {str(other)!r}")
    editor.run("outils")
    editor.run("gini", GINI)
    editor.save()
    editor.edit("gini", WRONG)
    nbformat.write(editor.notebook, other)
    report = editor.run("test_gini", sends_id=False)
    other.unlink()
    editor.restart()
    assert "commence par `def gini" in report


def test_an_answer_may_be_checked_in_its_own_cell(editor):
    editor.edit("gini", f"{GINI}\nverifier('gini')")
    editor.save()
    assert editor.run("gini").startswith("✔")


def test_a_notebook_that_took_the_name_is_not_mistaken_for_it(editor):
    renamed = editor.path.rename(editor.path.with_name("mine.ipynb"))
    nbformat.write(blank(), editor.path)
    report = editor.check()
    renamed.replace(editor.path)
    assert report.startswith("✔")


def test_a_renamed_notebook_is_still_read(editor):
    first, editor.path = editor.path, editor.path.rename(editor.path.with_name("mine.ipynb"))
    editor.edit("gini", WRONG)
    editor.save()
    report = editor.check()
    editor.path = editor.path.rename(first)
    assert "✔" not in report and "commence par `def gini" in report


@pytest.mark.parametrize(
    "setting", ["%time K = 2", "def regler():\n    global K\n    K = 2\nregler()"]
)
def test_a_deleted_cell_is_missed_however_it_set_a_name(editor, setting):
    editor.run("setting", setting, above=True)
    editor.run("gini", WITH_HELPER.replace("DEUX", "K"))
    editor.delete("setting")
    editor.save()
    assert "connaît encore `K`" in editor.check()


def test_a_module_that_was_edited_since_its_import_gets_no_tick(editor):
    (module := editor.path.with_name("aide.py")).write_text(HELPER)
    editor.run("helper", "from aide import part")
    editor.save()
    assert "✔" in editor.check()
    module.write_text(WRONG_HELPER)
    assert "`aide.py` a changé" in editor.check()


def test_a_program_that_runs_cells_is_not_held_to_the_file(editor):
    editor.run("gini", GINI)
    assert editor.run("test_gini", sends_id=False).startswith("✔")


@pytest.mark.parametrize(
    ("slip", "said"),
    [("def gini(e) return 0", "SyntaxError"), (f"1 / 0\n{WRONG}", "ZeroDiv"), (f"{GINI}\nx", "✔")],
)
def test_an_error_before_the_kit_is_imported_is_known(editor, slip, said):
    editor.restart()
    editor.run("gini", GINI)
    editor.run("gini", slip)
    editor.save()
    assert said in editor.check()


def test_the_advice_after_a_restart_leads_past_an_unfinished_exercise(editor):
    editor.notebook = blank()
    editor.edit("sce", model()["sce"])
    editor.save()
    editor.restart()
    assert "une à une" in editor.run("test_sce")
    above = editor.notebook.cells[: editor.notebook.cells.index(editor.cell("test_sce"))]
    said = [editor.run(cell.id) for cell in above if cell.cell_type == "code"]
    assert "VerificationError" in "".join(said)  # which would have stopped Run All
    assert editor.run("test_sce").startswith("✔")


VERSIONS = {
    "gini": [GINI, WITH_HELPER, WITH_HELPER, WRONG, "def gini(e) oups", f"1 / 0\n{GINI}"],
    "copy": [GINI, WRONG, WRONG_HELPER, "UN = 3"],
    "helper": [HELPER, HELPER, WRONG_HELPER],
    "constant": ["UN = 1", "UN = 2"],
    "derived": ["DEUX = UN + 1", "DEUX = 2"],
}


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
def test_a_tick_means_that_the_saved_file_earns_the_points(editor, released, seed):
    draw, ticked = random.Random(seed), set()
    for step in range(400):
        if step % 3 == 0:
            editor.solve()
        cell = draw.choice(list(VERSIONS))
        action = draw.choices(["edit", "run", "delete", "restart"], [20, 10, 6, 1])[0]
        if action == "edit":
            editor.edit(cell, draw.choice(VERSIONS[cell]), above=cell != "copy")
        elif action == "delete" and cell != "gini":
            editor.delete(cell)
        elif action == "restart":
            editor.restart()
        if editor.cell(cell) and (action == "run" or draw.random() < 0.5):
            editor.run(cell)
        if draw.random() < 0.7:
            editor.save()
        if "✔" in editor.check():
            ticked.add(editor.path.read_bytes())
    assert len(ticked) > 5
    with Grading(released("tp1")) as grade:
        for saved in ticked:
            assert grade(saved).score == 4, saved.decode()


@pytest.mark.slow
@pytest.mark.parametrize("tp", [f"tp{n}" for n in range(1, 8)])
def test_every_model_answer_gets_its_tick(tp, released, tmp_path):
    with closing(
        Editor(shutil.copytree(released(tp) / "release" / tp, tmp_path / tp), tp)
    ) as editor:
        editor.notebook = solved(tp)
        editor.save()
        for cell in editor.notebook.cells:
            if cell.cell_type == "code" and "display-only" not in cell.metadata.get("tags", ()):
                said = editor.run(cell.id)
                assert "verifier(" not in cell.source or said.startswith("✔"), said
