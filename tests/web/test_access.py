"""Who gets in, and where."""

import re
import stat

import pytest

from graders.course.folder import Course
from graders.store.backups import latest
from graders.store.windows import window_settings
from graders.web.app import ROUTERS
from tests.support import arbres, configure, refusal, solved
from tests.web.service import enrol, form, links

STAFF = {"ada", "instructor"}
ALLOWED = {
    r"/(leave)?$": {"ana", *STAFF},
    r"/(api|tp)/": {"ana"},
    r"/marking": STAFF,
    r"/course": {"instructor"},
}
OPEN = {"/link/{token}", "/site.js", "/scripts/{name}", "/lti/keys", "/lti/login", "/lti/launch"}


@pytest.mark.long
def test_each_role_reaches_its_own_routes_alone(serving):
    with serving("tp1") as service:
        ana = service.visitor("ana")
        id = ana.hand_in(solved()).json()["id"]
        ana.result(id)
        every_route_against_every_role(service, id)
        stranger = service.visitor()  # only the demo has a front door
        assert [stranger.get(path).status_code for path in ("/", "/demo")] == [401, 404]
        bob = service.visitor("bob")
        for path in (f"/api/tp1/attempts/{id}", f"/tp/tp1/attempts/{id}", "/tp/tp2/handout"):
            assert bob.get(path).status_code == 404
        for path in ("/tp/..%2Fsource/handout", "/tp/tp1/attempts/..%2Fana", "/openapi.json"):
            assert bob.get(path).status_code == 404
        a_link_becomes_a_cookie_until_it_is_revoked(service)


def every_route_against_every_role(service, id):
    values = {"tp": "tp1", "id": id, "student": "ana", "notebook": "tp1", "cell": "gini"}
    routes = [route for router in ROUTERS for route in router.routes if route.path not in OPEN]
    assert len(routes) > 25
    for who in (None, "ana", "ada", "instructor"):
        visitor = service.visitor(who)
        token = who and visitor.page().select_one("[name=token]")["value"]
        for route in sorted(routes, key=lambda route: route.path == "/leave"):
            (method,), path = route.methods, route.path.format(**values)
            (allowed,) = (people for start, people in ALLOWED.items() if re.match(start, path))
            if method == "POST" and not path.startswith("/api"):
                forged = visitor.post(path, data={"token": "0" * 64})
                assert forged.status_code == (403 if who else 401), (who, path)
            is_scripts = "/preview/" in path and who
            sent = visitor.request(
                method,
                path,
                data={"token": token} if method == "POST" else None,
                headers={"X-Form-Token": token} if is_scripts else None,
            )
            is_shut_out = sent.status_code == 401 or re.search(
                "ne donne pas|does not open", sent.text
            )
            assert bool(is_shut_out) == (who not in allowed), (who, method, path)
            assert sent.status_code < 500 and sent.headers["referrer-policy"] == "no-referrer"
            policy = sent.headers["content-security-policy"]
            assert "default-src 'none'" in policy and "unsafe" not in policy


def a_link_becomes_a_cookie_until_it_is_revoked(service):
    visitor, token = service.visitor(), service.tokens["tom"]
    entered = visitor.get(service.link("tom"), headers={"X-Forwarded-Proto": "https"})
    cookie = entered.headers["set-cookie"]
    assert entered.headers["location"] == "/" and token not in cookie
    assert all(flag in cookie for flag in ("HttpOnly", "SameSite=lax", "Secure"))
    visitor.get(service.link("tom"))
    assert token not in (home := visitor.get("/")).text and home.status_code == 200
    assert visitor.post("/api/tp1/attempts", content=b"{}").status_code == 401
    for forged in ({}, {"X-Form-Token": "0" * 64}):
        assert visitor.get("/api/tp1/draft", headers=forged).status_code == (403 if forged else 401)
    hers = form(service.visitor("ana").page(), "/leave")
    visitor.submit(hers, 403)

    program, anew = service.visitor("tom"), links(service.folder, "--revoke", "tom")
    assert [id for id in anew if anew[id] != service.tokens[id]] == ["tom"]
    refused = visitor.get("/"), visitor.get(service.link("tom")), program.hand_in(solved())
    assert [response.status_code for response in refused] == [401] * 3
    assert visitor.get(f"/link/{anew['tom']}", follow_redirects=True).status_code == 200


def test_links_are_kept_private_and_stable(course):
    tokens = enrol(course)
    assert {*tokens} == {"ana", "bob", "eve", "ida", "tom", "ada", "max", "instructor"}
    assert len({*tokens.values()}) == 8 and min(map(len, tokens.values())) >= 32
    assert stat.S_IMODE((course.parent / "links.csv").stat().st_mode) == 0o600
    assert links(course) == tokens
    arbres(course, "open", "tp1")
    arbres(course, "due", "tp1", "2027-01-15 23:59")
    backup = latest(course).number
    assert {*tokens} - {*links(course, "--revoke", "max")} == {"max"}
    arbres(course, "close", "tp1")
    arbres(course, "restore", backup)
    assert "max" not in links(course) and not window_settings(Course.open(course), "tp1").is_open
    assert "No link has" in refusal(course, "links", "-o", "a.csv", "--revoke", "nobody")
    assert "no path" in refusal(course, "links", "-o", "a.csv", "--url", "https://a.example/tp")
    assert "holds no links" in refusal(course, "links", "-o", course.parent / "roster.csv")


def test_without_the_sandbox_only_loopback_is_served(course):
    assert "is refused" in refusal(course, "serve", "--host", "0.0.0.0", "--no-sandbox")
    configure(course, "c.Arbres.sandbox = False")
    assert "is refused" in refusal(course, "serve", "--host", "0.0.0.0")


def test_only_a_released_assignment_opens(course):
    assert "arbres release tp2" in refusal(course, "open", "tp2")
    assert "Unknown assignment" in refusal(course, "close", "../tp1")
    assert "one of nothing" in refusal(course, "open", "tp1", "--show", "all")
