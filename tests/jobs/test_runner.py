import errno
import uuid
from datetime import timedelta
from unittest.mock import Mock

import pytest
from django.db import OperationalError
from django.utils import timezone

from apps.jobs import queue, runner, upkeep
from apps.jobs.models import Job, Lane, State
from minesafety.refusal import Refusal

calls = []


def add(job, a=0, b=0):
    calls.append(job.pk)
    return a + b


def refuse_once(job):
    calls.append(job.pk)
    if len(calls) == 1:
        raise Refusal("Row 3 is wrong.")


def crash(job):
    return 1 / 0


def fill_the_disk(job):
    calls.append(job.pk)
    raise OSError(errno.ENOSPC, "No space left on device")


def be_cancelled(job):
    queue.cancel(job)
    job.report(0.5)
    calls.append("went on")


def be_given_up_for_dead(job):
    Job.objects.update(heartbeat_at=timezone.now() - timedelta(minutes=2))
    upkeep.sweep(patience=1)
    return "too late"


@pytest.fixture
def queued(site):
    calls.clear()
    return lambda function, **arguments: queue.enqueue(site, f"{__name__}.{function.__name__}", "Work", arguments)


def after_running(job):
    runner.run(job.pk)
    job.refresh_from_db()
    return job


def test_a_second_delivery_does_nothing(queued):
    job = after_running(after_running(queued(add, a=2, b=3)))
    assert (job.state, job.result, calls) == (State.DONE, 5, [job.pk])


def test_a_lane_takes_only_its_own_jobs(queued):
    queued(add)
    assert [runner.run_next(lane) for lane in (Lane.TRAIN, Lane.FILES, Lane.FILES)] == [False, True, False]


def test_a_failed_job_says_why_and_can_be_retried(queued, engineer):
    job = after_running(queued(refuse_once))
    assert "Row 3 is wrong." in engineer.get(job.get_absolute_url()).text
    engineer.post(f"{job.get_absolute_url()}retry/")
    assert (after_running(job).state, job.error) == (State.DONE, "")
    assert engineer.post(f"/api/v1/sites/test-mine/jobs/{job.pk}/retry/").status_code == 400


def test_a_crash_is_named(queued):
    assert after_running(queued(crash)).error == "ZeroDivisionError: division by zero"


def test_cancelling_stops_a_waiting_job_and_a_running_one(queued, engineer):
    waiting = queued(add)
    engineer.post(f"/api/v1/sites/test-mine/jobs/{waiting.pk}/cancel/")
    assert [after_running(job).state for job in (waiting, queued(be_cancelled))] == [State.CANCELLED] * 2
    assert not calls


def test_a_worker_that_was_given_up_cannot_finish_the_job(queued):
    job = after_running(queued(be_given_up_for_dead))
    assert (job.state, job.result, job.deaths) == (State.QUEUED, None, 1)


def test_a_job_that_keeps_killing_its_worker_fails(queued):
    job = queued(add)
    for _ in range(queue.MOST_DEATHS):
        Job.objects.update(state=State.RUNNING, claim=uuid.uuid4(), heartbeat_at=timezone.now() - timedelta(minutes=2))
        upkeep.sweep(patience=1)
    assert "3 times. Its worker died" in after_running(job).error


def test_a_job_that_keeps_filling_the_disk_fails_and_says_so(queued, run_jobs):
    job = queued(fill_the_disk)
    run_jobs()
    assert (after_running(job).error, len(calls)) == ("It was cut short 3 times. The server's disk is full.", 3)


def test_a_page_that_meets_a_failing_database_says_so(queued, engineer, monkeypatch):
    monkeypatch.setattr(queue, "cancel", Mock(side_effect=OperationalError("the connection is closed")))
    response = engineer.post(f"{queued(add).get_absolute_url()}cancel/")
    assert (response.status_code, "The database is not available." in response.text) == (503, True)


def test_a_recurring_job_is_one_row_that_runs_when_due(queued, settings, run_jobs):
    for seconds in (60, 60, 0):
        settings.RECURRING_JOBS = {f"{__name__}.add": seconds}
        upkeep.start_recurring()
        run_jobs()
    assert calls == [Job.objects.get().pk] * 2
