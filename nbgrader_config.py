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

# The language of all that arbres says to students: "fr" or "en".
c.Arbres.language = "fr"

# The zone of the deadlines that you type and of the times in Moodle's worksheet.
c.Arbres.timezone = "Europe/Zurich"

# The share of the points earned that is lost for each day begun after the deadline.
c.LatePenalty.percent_per_day = 0
c.LatePenalty.grace_minutes = 0

# CPU seconds. The other limits are listed in the manual, under "The sandbox".
c.Limits.cell_seconds = 10
c.Limits.exercise_seconds = 5
