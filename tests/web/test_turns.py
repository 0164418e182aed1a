"""Whose submission is graded next."""

from graders.web.turns import SLOW_SECONDS, Job, Turns


def queued(workers, *names):
    turns = Turns(workers)
    for n, name in enumerate(names):
        turns.add(Job("tp1", name, str(n)))
    return turns


def test_a_student_holds_one_worker_and_their_latest_goes_first():
    turns = queued(3, "ana", "ana", "ana", "bob")
    assert [turns.take() for _ in range(3)] == [("tp1", "ana", "2"), ("tp1", "bob", "3"), None]


def test_whoever_has_used_the_least_time_goes_first():
    turns = queued(1, "ana", "ana", "bob", "bob")
    order = []
    while job := turns.take():
        order.append(job.student)
        turns.end(job, {"ana": 2, "bob": 0.1}[job.student])
    assert order == ["ana", "bob", "bob", "ana"]


def test_slow_students_leave_workers_free_for_those_who_come_later():
    turns = queued(2, "ana", "ana", "bob", "bob")
    for job in (turns.take(), turns.take()):
        turns.end(job, SLOW_SECONDS + 1)
    assert turns.take() and not turns.take()
    turns.add(newcomer := Job("tp1", "eve", "9"))
    assert turns.take() == newcomer
