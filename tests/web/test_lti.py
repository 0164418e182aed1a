"""Launches from an LMS that we did not write, and the grades that go back to it."""

import os
import shutil
from datetime import UTC, datetime

import jwt
import pytest
from playwright.sync_api import sync_playwright

from graders.course.folder import Course
from graders.errors import ArbresError
from graders.records.standing import Standing
from graders.store.backups import latest
from graders.store.due_dates import set_due_date
from graders.store.ledger import writing
from graders.store.registered import roster as names_and_emails
from graders.store.schema import LTI_ACCOUNT, LTI_ACTIVITY, LTI_SENT
from graders.store.windows import change_window
from graders.web.lti.deliveries import (
    Delivery,
    final_grades,
    note_held,
    note_try,
)
from graders.web.lti.platforms import platforms_of
from tests.support import arbres, as_bytes, configure, refusal, solved
from tests.web.lms import ASSISTANT, INSTRUCTOR, LEARNER, VOCABULARY, Lms, new_key
from tests.web.service import Service, exported, form, links, soup, until

pytestmark = pytest.mark.long
LTI = "https://purl.imsglobal.org/spec/lti/claim/"
STALE, UNVERIFIED, UNSURE = "has expired or was already used", "not be verified", "who you are"
ROSTER = """Student id,Name,Email,lms_user_id
ana,Ana Lopez,ana@school.example,
bob,Bob Petit,,42
eve,Eve Blanc,eve@school.example,
ida,Ida Roux,,
tom,Tom Noir,tom@school.example,
"""
ANA = {"sub": "u-ana", "email": "ANA@school.example"}


@pytest.fixture(scope="module")
def lms():
    yield (lms := Lms())
    lms.close()


@pytest.fixture(scope="module")
def service(released, tmp_path_factory, lms):
    folder = shutil.copytree(released("tp1"), tmp_path_factory.mktemp("lti") / "course")
    configure(folder, "c.Arbres.language = 'en'", f"c.Lti.platforms = [{lms.settings}]")
    (roster := folder.parent / "roster.csv").write_text(ROSTER)
    arbres(folder, "open", "tp1")
    with Service(folder, links(folder, "--roster", roster), "--jobs", "1") as service:
        lms.register(service.url)
        yield service


class Launch:
    """One that the LMS has signed, and that the browser has yet to post."""

    def __init__(self, service, lms, sub, **said):
        self.service, self.visitor = service, service.visitor()
        page = self.visitor.page(lms.activity(sub, **said))
        self.fields = {field["name"]: field["value"] for field in page.select("input")}
        # Browsers send a secure cookie to a loopback address, and httpx does not.
        self.cookie = "; ".join(f"{c.name}={c.value}" for c in self.visitor.cookies.jar)

    def post(self):
        return self.visitor.post("/lti/launch", data=self.fields, headers={"Cookie": self.cookie})

    def enter(self):
        response = self.post()
        assert response.status_code == 303, soup(response, response.status_code).text
        self.visitor.landing = response.headers["Location"]
        return self.visitor

    def refused(self, status=401):
        """What the page says."""
        page = soup(response := self.post(), status)
        assert "arbres" not in response.cookies
        log = self.service.log.read_text()
        assert "Traceback" not in log and "eyJ" not in log
        return page.select_one("[role=alert]").text

    def sign_again(self, key, algorithm, without=None):
        token = self.fields["id_token"]
        claims = jwt.decode(token, options={"verify_signature": False})
        claims.pop(without, None)
        header = {"kid": jwt.get_unverified_header(token)["kid"]}
        self.fields["id_token"] = jwt.encode(claims, key, algorithm, header)
        return self


@pytest.fixture
def launch(service, lms):
    return lambda sub, **said: Launch(service, lms, sub, **said)


def who(visitor):
    return visitor.page().select_one("header .soft").text


def roster(service):
    return {id: name for id, (name, _) in names_and_emails(Course.open(service.folder)).items()}


def test_signing_out_ends_the_cookie_of_a_launch(service, launch):
    ana, elsewhere = launch(**ANA).enter(), launch(**ANA).enter()
    held = {"Cookie": f"arbres={ana.cookies['arbres']}"}
    ana.submit(ana.page().select_one("header form"))
    assert service.visitor().get("/", headers=held).status_code == 401 and who(elsewhere) == "ana"


@pytest.fixture
def cross_site(service, lms):
    """A page of Chromium's, and the service's address under another name than the LMS's."""
    programs = map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))
    if not (program := next(filter(None, programs), None)):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not on the PATH")
    tool = service.url.replace("127.0.0.1", "localhost")
    names = "--host-resolver-rules=MAP localhost 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
    lms.register(tool)
    try:
        with sync_playwright() as playwright:
            yield playwright.chromium.launch(executable_path=program, args=[names]).new_page(), tool
    finally:
        lms.register(service.url)


def test_a_cross_site_launch_ends_signed_in_in_chromium(cross_site, lms):
    page, tool = cross_site
    with page.expect_request("**/lti/launch") as posted:
        page.goto(lms.activity(**ANA), wait_until="commit")
    assert page.inner_text("header .soft") == "ana"
    assert page.url == f"{tool}/#tp1"
    assert posted.value.header_value("Origin") == lms.url
    assert [cookie["name"] for cookie in page.context.cookies()] == ["arbres"]


def test_a_framed_launch_offers_a_window_in_chromium(cross_site, lms):
    page, _ = cross_site
    page.goto(f"{lms.url}/keys")
    page.set_content(f'<iframe src="{lms.activity(**ANA)}" width="800" height="500"></iframe>')
    with page.context.expect_page() as opened:
        page.frame_locator("iframe").get_by_text("Open it in a new window").press("Enter")
    assert opened.value.inner_text("header .soft") == "ana"


def test_only_the_pages_of_a_launch_can_be_framed(service, launch):
    refused, home = launch("u-x").post(), launch(**ANA).enter().get("/")
    assert "frame-ancestors" not in refused.headers["Content-Security-Policy"]
    assert "frame-ancestors 'none'" in home.headers["Content-Security-Policy"]


@pytest.mark.parametrize(
    ("path", "fields", "said"),
    [
        ("launch", {"lti_message_type": "basic-lti-launch-request"}, "must be 1.3"),
        ("launch", {"iss": "https://lms.example", "login_hint": "1"}, "end in /lti/login"),
        ("login", {"iss": "https://lms.example", "client_id": "<b>"}, "client_id='<b>'"),
    ],
)
def test_a_wrongly_registered_tool_is_told_its_setting(service, path, fields, said):
    assert said in soup(service.visitor().post(f"/lti/{path}", data=fields), 400).text


def test_an_unlisted_deployment_is_named(launch):
    assert "deployments='2'" in launch(**ANA, claims={f"{LTI}deployment_id": "2"}).refused()


def test_a_learner_who_comes_with_no_name_or_email_is_told_of_the_privacy_settings(launch):
    assert "privacy settings" in launch("u-nameless").refused(409)


def test_a_learner_is_found_by_an_identifier_and_stays_bound(launch):
    assert who(launch(**ANA).enter()) == "ana"
    assert who(launch("u-ana", name="Eve Blanc", email="eve@school.example").enter()) == "ana"
    assert who(launch("u-bob", custom={"tp": "tp1", "lms_id": 42}).enter()) == "bob"
    assert who(launch("u-tom", custom={"tp": "tp1", "student_id": "tom"}).enter()) == "tom"


def test_a_newcomer_is_added_apart_from_namesakes(service, launch):
    unknown = {"tp": "tp1", "student_id": "$User.username"}
    ids = [
        who(launch(f"u-eve-{n}", name="Eve Blanc", email=f"{n}@x.example", custom=unknown).enter())
        for n in (1, 2, 1)
    ]
    assert ids == ["eve-blanc", "eve-blanc-2", "eve-blanc"]
    assert roster(service)["eve-blanc-2"] == "Eve Blanc"


def test_nobody_gets_a_place_by_a_name_or_one_that_is_taken(service, launch):
    launch(**ANA).enter()
    before = roster(service)
    assert UNSURE in launch("u-x", name="Ida Roux", email="ida@x.example").refused(409)
    assert UNSURE in launch("u-x", email="ana@school.example").refused(409)
    assert UNSURE in launch("u-x").refused(409)
    two = {"email": "eve@school.example", "custom": {"student_id": "ida"}}
    assert UNSURE in launch("u-x", **two).refused(409)
    assert roster(service) == before


def test_only_roles_in_our_own_course_give_rights(service, launch):
    def reach(sub, *roles):
        visitor = launch(sub, name="Kim Lee", roles=roles).enter()
        return [visitor.get(path).status_code for path in ("/course", "/marking")]

    elsewhere = [
        f"{VOCABULARY}institution/person#Instructor",
        f"{VOCABULARY}system/person#Administrator",
    ]
    assert reach("u-teacher", INSTRUCTOR) == [200, 200]
    assert reach("u-assistant", INSTRUCTOR, ASSISTANT) == [403, 200]
    assert "kim-lee" not in roster(service)
    assert reach("u-learner", LEARNER, *elsewhere) == [403, 403]
    assert "Only the students" in launch("u-dean", roles=elsewhere).refused(403)
    assert "its id: poetry" in launch("u-poet", roles=[INSTRUCTOR], context="poetry").refused(403)


def test_a_teacher_who_becomes_an_assistant_loses_the_earlier_cookie(launch):
    teacher = launch("u-demoted", roles=[INSTRUCTOR]).enter()
    assert teacher.get("/course").status_code == 200
    launch("u-demoted", roles=[ASSISTANT]).enter()
    assert teacher.get("/course").status_code == 401


def test_a_revoked_cookie_stays_dead_after_another_launch(service, launch):
    people = [ANA, {"sub": "u-revoked", "roles": [INSTRUCTOR]}]
    before = [launch(**person).enter() for person in people]
    ids = [who(visitor) for visitor in before]
    links(service.folder, *(word for id in ids for word in ("--revoke", id)))
    assert [who(launch(**person).enter()) for person in people] == ids
    assert [visitor.get("/").status_code for visitor in before] == [401, 401]


def test_the_activity_names_its_assignment(launch):
    teacher = {"sub": "u-teacher", "roles": [INSTRUCTOR]}
    assert launch(**teacher, custom={}, query="?tp=tp1").enter().landing == "/course/tp1"
    assert "does not exist: tp99" in launch(**teacher, custom={"tp": "tp99"}).refused(404)


def test_a_launch_serves_once_and_only_in_the_browser_that_began_it(launch):
    first, second, third, fourth = (launch(**ANA) for _ in range(4))
    first.enter()
    assert STALE in first.refused()
    second.fields["id_token"] = first.fields["id_token"]
    assert UNVERIFIED in second.refused()
    third.cookie = fourth.cookie
    assert STALE in third.refused()
    fourth.fields["state"] = "another"
    assert STALE in fourth.refused()


def test_an_expired_launch_is_refused(lms, launch):
    assert STALE in launch(**ANA, lasts=-60).refused()
    key = lms.key.export_to_pem(True, None)
    assert UNVERIFIED in launch(**ANA).sign_again(key, "RS256", without="exp").refused()


def test_a_wrongly_signed_launch_is_refused(lms, launch):
    assert who(launch(**ANA).sign_again(lms.key.export_to_pem(True, None), "RS256").enter())
    another = new_key().export_to_pem(True, None)
    for key, algorithm in [(another, "RS256"), (None, "none"), ("secret" * 8, "HS256")]:
        assert UNVERIFIED in launch(**ANA).sign_again(key, algorithm).refused()
    for token in ("", "a.b.c", "W10.W10.", "e30.e30."):
        (garbled := launch(**ANA)).fields["id_token"] = token
        assert UNVERIFIED in garbled.refused()


def test_a_launch_that_is_meant_for_another_is_refused(service, launch):
    for claims in [
        {"aud": "another"},
        {"aud": []},
        {"aud": ["arbres", "another"], "azp": "another"},
        {"iss": "https://another.example"},
        {f"{LTI}deployment_id": "2"},
        {f"{LTI}roles": "Instructor"},
    ]:
        assert UNVERIFIED in launch(**ANA, claims=claims).refused(), claims
    login = {"iss": "https://another.example", "login_hint": "1"}
    assert UNVERIFIED in soup(service.visitor().post("/lti/login", data=login), 400).text


def test_final_grades_reach_the_lms_and_follow_every_change(service, lms, launch):
    teacher = launch("u-teacher", roles=[INSTRUCTOR]).enter()
    (used := launch(**ANA)).enter()

    def mark(student, points):
        until(lambda: exported(service.folder)[student] != "not_graded")
        marks = form(teacher.page(f"/course/tp1/students/{student}"), "/marks")
        *others, last = (field["name"] for field in marks.select("input[name^=mark]"))
        teacher.submit(marks, **dict.fromkeys(others, "0") | {last: points})

    def shows(text):
        return until(lambda: text in teacher.page("/course/tp1").select_one("#lms").text)

    def holds(score):
        return until(lambda: lms.last_score("u-ana").get("scoreGiven") == score)

    for student in ("ana", "ida"):
        visitor = used.visitor if student == "ana" else service.visitor(student)
        notebook = {"notebook": ("tp1.ipynb", as_bytes(solved()))}
        visitor.submit(form(visitor.page(), "/attempts"), files=notebook)
    for student in ("ana", "ida"):
        mark(student, "1")
    assert shows("0 acknowledged, 0 waiting, 0 cannot be sent")

    teacher.submit(form(teacher.page("/course/tp1"), "/state"), action="publish")
    assert holds(1) and exported(service.folder)["ana"] == 1
    assert shows("1 acknowledged, 0 waiting, 1 cannot be sent") and shows("Ida Roux")
    sent = lms.last_score("u-ana")
    assert (sent["scoreMaximum"], sent["gradingProgress"]) == (20, "FullyGraded")

    lms.failure = 302  # to a page that answers 200, as a login page would
    mark("ana", "0.5")
    assert shows("redirects elsewhere") and shows("0 acknowledged, 1 waiting")
    service.kill()
    lms.failure = None
    service.start()
    teacher.base_url = used.visitor.base_url = service.url
    lms.register(service.url)
    assert STALE in used.refused()
    assert holds(0.5) and shows("1 acknowledged, 0 waiting")

    replacing = form(teacher.page("/course/tp1/students/ana"), "/notebook")
    teacher.submit(
        replacing, files={"notebook": ("tp1.ipynb", as_bytes(solved(gini="gini = len")))}
    )
    assert holds(None) and exported(service.folder)["ana"] in ("not_graded", "awaiting_mark")
    assert [score.get("scoreGiven") for _, score in lms.scores] == [1, 0.5, None]


def test_without_settings_the_routes_do_not_exist(service, lms):
    settings = (path := service.folder / "nbgrader_config.py").read_text()
    visitor = service.visitor()
    assert [set(key) & {"d", "n"} for key in visitor.get("/lti/keys").json()["keys"]] == [{"n"}]
    configure(service.folder, "c.Lti.platforms = []")
    try:
        until(lambda: visitor.get("/lti/keys").status_code == 404)
        assert [visitor.post(f"/lti/{to}").status_code for to in ("login", "launch")] == [404, 404]
        assert not service.visitor("instructor").page("/course/tp1").select("#lms")
    finally:
        path.write_text(settings)
        until(lambda: visitor.get("/lti/keys").status_code == 200)


def test_a_grade_is_held_while_its_student_can_still_hand_in(course):
    graded = Standing("ana", "Ana", "", 20, True, result=object(), marks={("tp1", "a"): 3})
    set_due_date(opened := Course.open(course), "tp1", datetime(2999, 1, 1, tzinfo=UTC))
    change_window(opened, "tp1", is_open=True, published=True)
    assert final_grades(opened, "tp1", [graded]) == {}
    change_window(opened, "tp1", is_open=False)
    assert final_grades(opened, "tp1", [graded]) == {"ana": graded}
    change_window(opened, "tp1", published=False)
    assert final_grades(opened, "tp1", [graded]) == {}


def test_what_a_restored_gradebook_calls_acknowledged_is_sent_again(course):
    opened = Course.open(course)

    def acknowledge(score):
        note_try(opened, delivery := Delivery(None, "column", "u", "ana", "tp1", score, 20, None))
        note_held(opened, delivery)

    def is_settled():
        with writing(opened) as db:
            return db.execute(LTI_SENT.select()).one().tries == 0

    acknowledge(10)
    arbres(course, "due", "tp1", "2027-01-15 12:00")
    backup = latest(course).number
    acknowledge(12)
    assert is_settled()
    arbres(course, "restore", backup)
    assert not is_settled()


def test_a_grade_that_was_first_sent_after_the_restored_backup_is_cleared(course):
    opened = Course.open(course)
    with writing(opened) as db:
        place = {"issuer": "lms", "context": "c"}
        db.execute(
            LTI_ACTIVITY.insert().values(url="column", client_id="", assignment="tp1", **place)
        )
        for student in ("ana", "bob"):
            db.execute(LTI_ACCOUNT.insert().values(sub=f"u-{student}", student=student, **place))
    arbres(course, "due", "tp1", "2027-01-15 12:00")
    backup = latest(course).number
    note_try(opened, Delivery(None, "column", "u-ana", "ana", "tp1", 12, 20, None))
    arbres(course, "restore", backup)
    with writing(opened) as db:
        (sent,) = db.execute(LTI_SENT.select())
    assert Delivery(None, "column", sent.sub, "ana", "tp1", None, 20, sent).is_waiting
    assert sent.sub == "u-ana"


def test_faulty_settings_are_named(course, lms):
    for change, said in [
        ({"deployment": ["1"]}, "unknown field `deployment`"),
        ({"contexts": "trees"}, r"got `str` - at `\$\[0\].contexts`"),
        ({"keys_url": "http://lms.example/keys"}, "keys_url must be an https:// address"),
        ({"client_id": 7}, "Ids go in quotes"),
    ]:
        configure(course, f"c.Lti.platforms = [{lms.settings | change}]")
        with pytest.raises(ArbresError, match=said):
            platforms_of(Course.open(course))
    assert "c.Lti.platforms" in refusal(course, "serve", "--port", "0", "--no-sandbox")
    configure(course, "c.Lti.platform = []")
    assert "c.Lti has: platforms" in refusal(course, "status")
