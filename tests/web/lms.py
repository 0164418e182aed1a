"""An LMS on a loopback port. The protocol is lti1p3platform's: only HTTP and storage are ours."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib.resources import files
from urllib.parse import parse_qsl, urlencode, urlsplit

from jinja2 import Template
from jwcrypto.jwk import JWK
from lti1p3platform.ltiplatform import LTI1P3PlatformConfAbstract
from lti1p3platform.message_launch import LTIAdvantageMessageLaunchAbstract
from lti1p3platform.oidc_login import OIDCLoginAbstract
from lti1p3platform.registration import Registration
from lti1p3platform.request import Request
from lti1p3platform.score import UpdateScoreStatus
from lti1p3platform.service_connector import AssignmentsGradesService

VOCABULARY = "http://purl.imsglobal.org/vocab/lis/v2/"
LEARNER, INSTRUCTOR = f"{VOCABULARY}membership#Learner", f"{VOCABULARY}membership#Instructor"
ASSISTANT = f"{VOCABULARY}membership/Instructor#TeachingAssistant"
# Read as a file: the module that loads it needs pkg_resources, which setuptools has dropped.
FORM = Template(files("lti1p3platform").joinpath("framework/templates/launch.html").read_text())


def new_key():
    return JWK.generate(kty="RSA", size=2048)


class Lms(LTI1P3PlatformConfAbstract):
    def init_platform_config(self):
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.lms, self.url = self, f"http://127.0.0.1:{self._server.server_port}"
        self.key, self.asked, self.scores, self.failure = new_key(), [], [], None
        self.cells = {}
        """What each column holds for each person, out of 100."""
        self.unlisted = set()
        """The people whose grade has no date, and so is not among the results until it changes."""
        self.overridden, self.refusals = set(), {}
        """The people whose cell keeps its grade; by path or person, an answer that refuses."""
        self._registration = (
            Registration()
            .set_iss("https://lms.example")
            .set_client_id("arbres")
            .set_deployment_id("1")
            .set_platform_private_key(self.key.export_to_pem(True, None).decode())
            .set_platform_public_key(self.key.export_to_pem().decode())
        )
        threading.Thread(target=self._server.serve_forever, daemon=True).start()

    def get_registration_by_params(self, **_):
        return self._registration

    @property
    def settings(self):
        addresses = {f"{name}_url": f"{self.url}/{name}" for name in ("auth", "token", "keys")}
        ids = {"issuer": "https://lms.example", "client_id": "arbres", "deployments": ["1"]}
        return ids | addresses | {"contexts": ["trees"]}

    def register(self, tool):
        self._registration.set_oidc_login_url(f"{tool}/lti/login")
        self._registration.set_launch_url(f"{tool}/lti/launch")
        self._registration.set_tool_key_set_url(f"{tool}/lti/keys")

    def activity(self, sub, **launch):
        """Its address, for one person. See `_Launch` for what can be said of them."""
        return f"{self.url}/activity?{urlencode({'launch': json.dumps({'sub': sub} | launch)})}"

    def last_score(self, sub, column="tp1"):
        theirs = [s for c, s in self.scores if (c, s["userId"]) == (column, sub)]
        return theirs[-1] if theirs else {}

    def close(self):
        self._server.shutdown()
        self._server.server_close()


class _Request(Request):
    def build_metadata(self, handler):
        body = handler.rfile.read(int(handler.headers.get("Content-Length", 0))).decode()
        is_score = handler.headers.get("Content-Type") == "application/vnd.ims.lis.v1.score+json"
        return {
            "method": handler.command,
            "path": urlsplit(handler.path).path,
            "headers": handler.headers,
            "get_data": dict(parse_qsl(urlsplit(handler.path).query)),
            "form_data": dict(parse_qsl(body)),
            "json": json.loads(body) if is_score else None,
        }


class _Login(OIDCLoginAbstract):
    def set_lti_message_hint(self, hint):
        self._lti_message_hint = hint

    def get_redirect(self, url):
        return 302, "", {"Location": url}


class _Launch(LTIAdvantageMessageLaunchAbstract):
    def prepare_launch(self, preflight):
        said, lms = json.loads(preflight["lti_message_hint"]), self._platform_config
        column = said.get("column", "tp1")
        roles = said.get("roles", [LEARNER])
        self.set_user_data(preflight["login_hint"], roles, said.get("name"), said.get("email"))
        self.set_resource_link_claim(column)
        self.set_launch_context_claim(said.get("context", "trees"))
        self.set_custom_parameters_claim(said.get("custom", {"tp": "tp1"}))
        self.set_launch_url(self.get_launch_url() + said.get("query", ""))
        self.set_id_token_expiration(said.get("lasts", 300))
        self.set_ags(f"{lms.url}/columns", f"{lms.url}/columns/{column}?type_id=1")  # as Moodle's
        self.set_extra_claims(said.get("claims", {}))

    def render_launch_form(self, launch_data):
        return 200, FORM.render(launch_data), {"Content-Type": "text/html"}


class _Grades(AssignmentsGradesService):
    find_lineitems = find_lineitem = None
    create_lineitem = update_lineitem = delete_lineitem = None

    def get_results(self, column, user_id, **_):
        cells = self.platform_config.cells
        result = {"userId": user_id}
        if (score := cells.get((column, user_id))) is not None:
            result |= {"resultScore": score, "resultMaximum": 100}
        is_listed = (column, user_id) in cells and user_id not in self.platform_config.unlisted
        return {"content": [result] * is_listed, "has_next": False}

    def update_score(self, column, score):
        lms = self.platform_config
        # To the second, as Moodle compares them.
        last = lms.last_score(score["userId"], column)
        is_dated = "scoreGiven" in last and score["userId"] not in lms.unlisted
        if is_dated and last["timestamp"][:19] >= score["timestamp"][:19]:
            return UpdateScoreStatus.OLD_TIMESTAMP
        lms.scores.append((column, score))
        if "scoreGiven" not in score:
            lms.unlisted.discard(score["userId"])
        if score["userId"] not in lms.overridden:  # out of 100, and to five decimals, as in Moodle
            given = score.get("scoreGiven")
            scaled = given and round(100 * given / score["scoreMaximum"], 5)
            lms.cells[column, score["userId"]] = scaled
        return UpdateScoreStatus.SUCCESS


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        status, body, headers = self._answer(self.server.lms, _Request(self))
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body.encode())

    do_POST = do_GET

    def _answer(self, lms, request):
        lms.asked.append(request.path)
        person = (request.json or {}).get("userId")
        if refusal := lms.refusals.get(person) or lms.refusals.get(request.path.split("/")[-1]):
            return refusal[0], json.dumps(refusal[1]), {}
        match request.path.split("/")[1:]:
            case ["activity"]:
                login = _Login(request, lms)
                login.set_lti_message_hint(hint := request.get_data["launch"])
                return login.initiate_login(json.loads(hint)["sub"])
            case ["auth"]:
                return _Launch(request, lms).lti_launch()
            case ["keys"]:
                return 200, json.dumps(lms.get_jwks()), {}
            case ["token"]:
                return 200, json.dumps(lms.get_access_token(request.form_data)), {}
            case ["columns", _, "scores"] if lms.failure:
                return lms.failure, "", {"Location": f"{lms.url}/keys"}
            case ["columns", column, "scores"]:
                grades = _Grades(request, lms, f"{lms.url}/columns")
                return (
                    grades.handle_resp(grades.handle_update_score, line_item_id=column).code,
                    "",
                    {},
                )
            case ["columns", column, "results"]:
                grades = _Grades(request, lms, f"{lms.url}/columns")
                found = grades.handle_resp(grades.handle_get_results, line_item_id=column)
                return found.code, json.dumps(found.result["content"]), {}
        return 404, "", {}

    def log_message(self, *_):
        pass
