"""Real processes, worked as `benchmarks.survival` works them. The tests of a class share one server."""

import shutil
from functools import partial
from urllib.error import HTTPError

import pytest

from benchmarks.ordeal.mine import outwait, working_mine
from benchmarks.servers import postgres_folder
from tests.conftest import require
from tests.survival.disks import full_disk

WORKERS = ("work files", "work train", "work reports")
DELIVER = """
from apps.jobs.models import Job
from apps.jobs.queue import deliver
for job in 2 * list(Job.objects.exclude(site=None)):
    deliver(job)
"""


def assert_whole(mine):
    mine.crew.answer()  # a first round may have had no alarm to answer yet
    findings = mine.audit()
    assert {what: one for what, one in findings.items() if one.lost or one.extra or not one.expected} == {}


def round_with_waiting_jobs(mine, blow):
    """The workers stand still until after the blow, so that it meets the jobs in Redis."""
    workers, ledger = [mine.server.part(name) for name in WORKERS], mine.crew.ledger
    before = ledger.imports, len(ledger.runs), len(ledger.reports)

    def strike():
        try:
            outwait(lambda: (ledger.imports - 1, len(ledger.runs) - 1, len(ledger.reports) - 1) == before)
            blow()
        finally:
            for worker in workers:
                worker.resume()

    for worker in workers:
        worker.suspend()
    mine.round(blow=strike)


def refused_batch(mine):
    return outwait(lambda: next((answer for answer in mine.crew.refusals if "stored" in answer), None))


class TestOnSqlite:
    @pytest.fixture(scope="class")
    @classmethod
    def mine(cls, migrated_home):
        with working_mine(False, migrated_home) as mine:
            yield mine

    def test_kill_9_loses_and_doubles_nothing(self, mine):
        blows = {"tuning": "work train", "import": "work files", "intake": "web", "report": "supervisor"}
        for activity, part in blows.items():
            mine.round(activity, 0.5, partial(mine.kill, part))
        assert_whole(mine)
        assert mine.tracebacks == []

    def test_a_full_disk_refuses_batches_still_shows_alarms_and_is_outlived(self, mine):
        parts = mine.server.parts

        def fill():
            with full_disk(parts, 0):
                assert refused_batch(mine)["retry"] is True
                assert mine.crew.json("alarms/")["results"]

        mine.round("import", 0.3, fill)
        assert_whole(mine)
        assert mine.server.parts == parts


class TestOnPostgresqlAndRedis:
    @pytest.fixture(scope="class")
    @classmethod
    def mine(cls):
        require(postgres_folder(), "PostgreSQL")
        require(shutil.which("redis-server"), "Redis")
        with working_mine(True) as mine:
            yield mine

    def test_every_part_reconnects_after_the_database_restarts(self, mine):
        parts = mine.server.parts

        def restart():
            with mine.postgres.stopped():
                mine.crew.log()
                assert refused_batch(mine)["retry"] is True
                with pytest.raises(HTTPError, match="503"):
                    mine.crew.api.json("sites/mine/alarms/")
            mine.wait_for_heartbeats()

        mine.round("tuning", 0.5, restart)
        assert_whole(mine)
        assert mine.server.parts == parts

    def test_jobs_that_redis_forgot_are_sent_again(self, mine):
        def restart():
            with mine.redis.stopped():
                mine.crew.label()  # which queues a job, and must not fail for that

        round_with_waiting_jobs(mine, restart)
        assert_whole(mine)

    def test_a_job_that_is_delivered_again_runs_once(self, mine):
        round_with_waiting_jobs(mine, partial(mine.shell, DELIVER))
        assert_whole(mine)

    def test_readings_go_on_while_no_file_can_be_written_and_the_report_waits(self, mine):
        log, refusals = mine.server.log, mine.crew.refusals
        log.write_text("")  # or it would be past the limit too
        refusals.clear()
        with full_disk([mine.server.part(name) for name in ("web", "work reports")], 4096) as make_room:
            mine.crew.scan()
            [(time, value), *_] = mine.crew.ledger.readings["G00"].items()
            backlog = 20_000 * [{"sensor": "G00", "time": time, "value": value}]  # 1 MB
            assert mine.crew.api.json("sites/mine/readings/", backlog)["stored"] == len(backlog)

            def wait():
                outwait(lambda: mine.crew.states() and refusals and "was interrupted" in log.read_text())
                mine.crew.scan()
                make_room()

            mine.round(blow=wait)
        assert {answer["detail"] for answer in refusals} == {"The server's disk is full. Try again."}
        assert_whole(mine)
