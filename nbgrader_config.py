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

# A function with one slip keeps a part of its points. Each statement announces this setting and
# the limits below, under its grading rules: keep them in step.
c.Arbres.partial_credit = True

# The zone of the deadlines that you type and of the times in Moodle's worksheet.
c.Arbres.timezone = "Europe/Zurich"

# The share of the points earned that is lost for each day begun after the deadline.
c.LatePenalty.percent_per_day = 0
c.LatePenalty.grace_minutes = 0

# Which submission counts: "last", "last-on-time" or "best".
c.Arbres.attempts = "last"

# Tight limits, for light exercises. Without these lines they are far wider: see the manual, under
# "The sandbox". Seconds are of CPU time.
c.Limits.cell_seconds = 10
c.Limits.exercise_seconds = 5
c.Limits.notebook_seconds = 300
c.Limits.memory_mb = 1024
c.Limits.file_mb = 16
c.Limits.disk_mb = 256
c.Limits.files = 64
c.Limits.processes = 16
c.Limits.submission_mb = 100
c.Limits.submission_files = 2000
