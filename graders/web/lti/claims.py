"""What a launch says, once its signature has been checked."""

from typing import Any, Final
from urllib.parse import parse_qs, urlsplit

from msgspec import Struct, field

from graders.lms.names import Person
from graders.store.links import Role

SCORE_SCOPE: Final = "https://purl.imsglobal.org/spec/lti-ags/scope/score"
RESULT_SCOPE: Final = "https://purl.imsglobal.org/spec/lti-ags/scope/result.readonly"
_TEST_USER = "http://purl.imsglobal.org/vocab/lti/system/person#testuser"
_LTI = "https://purl.imsglobal.org/spec/lti/claim/"
_AGS = "https://purl.imsglobal.org/spec/lti-ags/claim/endpoint"
_MEMBERSHIP = "http://purl.imsglobal.org/vocab/lis/v2/membership"
# In this order, because Canvas calls an assistant an instructor too.
_ROLES: dict[Role, set[str]] = {
    "assistant": {f"{_MEMBERSHIP}/instructor#teachingassistant", "teachingassistant"},
    "instructor": {f"{_MEMBERSHIP}#instructor", "instructor"},
    "student": {f"{_MEMBERSHIP}#learner", "learner"},
}


class _Context(Struct, frozen=True):
    id: str = ""


class _Activity(Struct, frozen=True):
    id: str = ""
    title: str | None = None


class _Product(Struct, frozen=True):
    product_family_code: str | None = None


class _Grades(Struct, frozen=True):
    scope: tuple[str, ...] = ()
    lineitem: str | None = None


class Claims(Struct, frozen=True):
    iss: str
    sub: str
    roles: list[str] = field(name=f"{_LTI}roles")
    azp: str | None = None
    name: str | None = None
    given_name: str | None = None
    family_name: str | None = None
    email: str | None = None
    context: _Context = field(name=f"{_LTI}context", default=_Context())
    activity: _Activity = field(name=f"{_LTI}resource_link", default=_Activity())
    product: _Product = field(name=f"{_LTI}tool_platform", default=_Product())
    target: str = field(name=f"{_LTI}target_link_uri", default="")
    custom: dict[str, Any] | None = field(name=f"{_LTI}custom", default=None)
    grades: _Grades = field(name=_AGS, default=_Grades())

    @property
    def role(self) -> Role | None:
        """The least that they surely have in the LMS's course. Roles beyond it give nothing."""
        held = {role.casefold() for role in self.roles}
        role = next((role for role, names in _ROLES.items() if held & names), None)
        # Moodle calls a non-editing teacher an instructor too, and nothing tells them apart.
        is_moodle = (self.product.product_family_code or "").casefold() == "moodle"
        return "assistant" if is_moodle and role == "instructor" else role

    @property
    def is_test_user(self) -> bool:
        """Whether it is the made-up student as whom Canvas lets a teacher see the course."""
        return _TEST_USER in map(str.casefold, self.roles)

    @property
    def person(self) -> Person:
        name = " ".join(filter(None, (self.given_name, self.family_name))) or self.name or ""
        ids = self._parameter("lms_id"), self._parameter("student_id")
        person = Person(" ".join(name.split()), (self.email or "").strip(), *ids)
        return person.named(self.given_name or "", self.family_name or "")

    @property
    def assignment(self) -> str:
        return self._parameter("tp") or parse_qs(urlsplit(self.target).query).get("tp", [""])[0]

    @property
    def column(self) -> str | None:
        """The address of the activity's column in the LMS's gradebook, if we may write there."""
        return self.grades.lineitem if SCORE_SCOPE in self.grades.scope else None

    def _parameter(self, name: str) -> str:
        """A variable that the LMS does not know comes back as it was typed, for everyone."""
        value = str((self.custom or {}).get(name) or "").strip()
        return "" if value.startswith("$") else value
