"""Whose submissions, variant and draft a group goes on with, after a change."""

from collections import Counter

from graders.intake.members import Member


class StartingPoint:
    """For `members` who are to be the group of that `name`. The work of a `host` comes first."""

    def __init__(self, members: list[Member], name: str, host: str) -> None:
        self._members, self._host, self._ids = members, host, {member.id for member in members}
        self.stayers = _stayers(members, name)
        first = self.stayers or [member for member in members if member.id == host]
        self.giver = self._whose_submissions(first)
        self.variant = self._which_variant(first)
        self.typist = self._whose_draft(first)

    def _by_typing(self) -> list[Member]:
        """Those who typed last come first."""
        return sorted(self._members, key=lambda m: -m.typed.timestamp() if m.typed else 0)

    def _which_variant(self, first: list[Member]) -> int | None:
        """In an exam, one that only a former partner has read comes last."""
        members = [*first, *self._by_typing()]
        if any(member.has_started for member in members):
            members.sort(key=lambda member: not (member.has_started or member.typed))
        having = (member.variant for member in (*filter(None, [self.giver]), *members))
        return next(filter(None, having), None)

    def _whose_submissions(self, first: list[Member]) -> Member | None:
        if giver := next((member for member in first if member.work), None):
            is_new_to_some = any(member.work != giver.work for member in self._members)
            return None if is_new_to_some and self._is_an_outsiders(giver) else giver
        having = [member for member in self._members if member.work]
        if len({member.work for member in having}) != 1:
            return None
        is_theirs = having[0].handed_in_with <= self._ids
        fits = all(m.variant in (None, having[0].variant) for m in self.stayers)
        return having[0] if having == self._members or (is_theirs and fits) else None

    def _is_an_outsiders(self, member: Member) -> bool:
        """Whether their submission was handed in, or written, only by some who are not in the
        group, as after a wrong sheet, and the staff have not chosen it."""
        history, current = member.history, member.history.current
        sources = member.sources if current and current.id != history.chosen else []
        return any(each.isdisjoint(self._ids) for each in sources)

    def _whose_draft(self, first: list[Member]) -> Member | None:
        free = (m for m in (*first, *self._by_typing()) if m.typed_with <= self._ids)
        stayers = [m for m in self.stayers if m.work or not self._is_by_outsiders(m)]
        has_begun = any(m.typed or m.work for m in stayers)
        givers = stayers if stayers and (has_begun or self._host) else free
        drafts = (m for m in givers if m.typed and not self._is_by_outsiders(m))
        return next((m for m in drafts if m.variant in (None, self.variant)), None)

    def _is_by_outsiders(self, member: Member) -> bool:
        """Whether their draft would show a newcomer what only others have written."""
        if self._ids <= {*member.group.members}:
            return False
        typists = member.typists
        return bool(typists) and typists.isdisjoint(self._ids)


def _stayers(members: list[Member], name: str) -> list[Member]:
    """Those whose group goes on, and is joined by the others. A sheet may number the groups anew,
    so the name tells only if no larger part comes from another group."""
    sizes = Counter(member.group for member in members)
    if len(sizes) == 1:
        return members
    named = [member for member in members if name and member.group.name == name]
    if len(named) >= max(sizes.values()):
        return named
    whole = [group for group, size in sizes.items() if size == len(group.members) > 1]
    return [member for member in members if whole == [member.group]]
