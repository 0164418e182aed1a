"""The late rule and the term's rules that were set in the browser.

They lie in a file beside nbgrader_config.py, and replace its values wherever a course is opened.
Each remembers the value that it replaced. If nbgrader_config.py has since been given a third
value, nobody can tell which is meant, so the course is refused until someone chooses.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

import msgspec
from msgspec import Struct
from traitlets.config import Config

from graders.errors import ArbresError
from graders.files import flush, write_atomically

RULES = "arbres_rules.json"
Setting = Literal[
    "LatePenalty.penalty_method",
    "LatePenalty.percent_per_day",
    "LatePenalty.grace_minutes",
    "Term.absent",
    "Term.drop_lowest",
    "Term.slip_days",
    "Term.weights",
]


class Rule(Struct, frozen=True, forbid_unknown_fields=True):
    value: Any
    replaces: Any
    """What nbgrader_config.py said when the rule was set; None if it said nothing."""

    def is_disputed(self, written: object) -> bool:
        return written not in (self.replaces, self.value)


def read_rules(root: Path) -> dict[Setting, Rule]:
    try:
        return msgspec.json.decode((root / RULES).read_bytes(), type=dict[Setting, Rule])
    except FileNotFoundError:
        return {}
    except (ValueError, msgspec.DecodeError) as error:
        raise ArbresError(
            f"{root / RULES} is damaged ({error}): mend it, or delete it and set the rules again."
        ) from error


def write_rules(root: Path, rules: Mapping[Setting, Rule]) -> None:
    write_atomically(root / RULES, msgspec.json.format(msgspec.json.encode(rules)) + b"\n")
    flush(root / RULES, root)


def value_in(config: Config, setting: Setting) -> Any:
    """Return the setting as JSON would hold it, or None if it is not set."""
    section, name = setting.split(".")
    value = config.get(section, {}).get(name)
    return msgspec.json.decode(msgspec.json.encode(value, enc_hook=repr))


def overlaid(config: Config, rules: Mapping[Setting, Rule]) -> Config:
    """Return a copy of the settings that has the rules' values."""
    config = Config(config)
    for setting, rule in rules.items():
        section, name = setting.split(".")
        config[section] = Config({**config.get(section, {}), name: rule.value})
    return config


def with_rules(config: Config, root: Path) -> Config:
    """Return the settings that hold for the course at `root`."""
    for setting, rule in (rules := read_rules(root)).items():
        if rule.is_disputed(written := value_in(config, setting)):
            now = "no longer sets it" if written is None else f"has since set it to {written!r}"
            raise ArbresError(
                f"c.{setting} was set to {rule.value!r} in the browser, and nbgrader_config.py "
                f"{now}. Choose on the service's Rules page, or remove it from {RULES}."
            )
    return overlaid(config, rules) if rules else config


def overruled(config: Config, root: Path) -> list[str]:
    """Say where a reader of nbgrader_config.py, whose settings these are, would be misled."""
    return [
        f"c.{setting} is {rule.value!r}, as set in the browser ({RULES}), and not the "
        f"{written!r} of nbgrader_config.py."
        for setting, rule in read_rules(root).items()
        if (written := value_in(config, setting)) not in (None, rule.value)
    ]
