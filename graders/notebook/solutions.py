"""The lines of a cell or a module that students write: those between the solution markers."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

from traitlets.config import Config

from graders.course.stock_settings import given


@dataclass(frozen=True)
class Markers:
    begin: str
    end: str

    @classmethod
    def of(cls, config: Config) -> Self:
        begin, end = (
            given(config, ("ClearSolutions",), f"{side}_solution_delimeter", usual)
            for side, usual in (("begin", "BEGIN SOLUTION"), ("end", "END SOLUTION"))
        )
        return cls(begin, end)

    def regions(self, source: str) -> list[range]:
        """The lines of each region, from 1, with its markers. ValueError if they do not pair."""
        found, start = [], 0
        for number, line in enumerate(source.split("\n"), 1):
            if self.begin in line:
                if start:
                    raise ValueError(f"line {number} opens a solution inside another")
                start = number
            elif self.end in line:
                if not start:
                    raise ValueError(f"line {number} ends a solution that has not begun")
                found.append(range(start, number + 1))
                start = 0
        if start:
            raise ValueError(f"the solution of line {start} has no end")
        return found

    def written_lines(self, source: str) -> frozenset[int]:
        """Students write the whole of an answer cell that has no marker."""
        regions = self.regions(source) or [_whole(source)]
        return frozenset(number for region in regions for number in region)

    def hollowed(self, source: str, stub_for: Callable[[range], str]) -> str:
        """With a stub in the place of each region, indented as its marker is."""
        if not (regions := self.regions(source)):
            return stub_for(_whole(source))
        lines = source.split("\n")
        for region in reversed(regions):
            marker = lines[region.start - 1]
            indent = marker[: len(marker) - len(marker.lstrip())]
            stub = [indent + line for line in stub_for(region).split("\n")]
            lines[region.start - 1 : region.stop - 1] = stub
        return "\n".join(lines)


def _whole(source: str) -> range:
    return range(1, source.count("\n") + 2)
