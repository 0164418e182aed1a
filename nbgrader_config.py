"""The course's settings, read by `arbres`, `nbgrader` and Formgrader alike."""

from pathlib import Path

from graders.course.settings import use_arbres

c = get_config()
use_arbres(c)

c.CourseDirectory.course_id = "arbres"

# An exchange that works on one machine. On a JupyterHub, name the shared folder instead.
exchange = Path(__file__).resolve().parent / "exchange"
exchange.mkdir(exist_ok=True)
c.Exchange.root = str(exchange)

# CPU seconds. The other limits are listed in the manual, under "The sandbox".
c.Limits.cell_seconds = 10
c.Limits.exercise_seconds = 5
