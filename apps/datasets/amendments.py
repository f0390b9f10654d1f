"""Withdrawing an import, reading it again another way, and undoing either. Nothing is ever deleted."""

from collections.abc import Iterator

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet

from apps.alarms.revisions import Draft, Progress, revise
from apps.datasets.importing import READING_SHARE, Reading, finding_alarms, noting_problems, opened, switch
from apps.datasets.models import Change, Import, Interpretation
from apps.datasets.sensors import SensorPlan
from apps.jobs.models import Job, State
from apps.jobs.queue import enqueue
from minesafety.refusal import Refusal

Action = Change.Action
TITLES = {Action.WITHDRAWN: "Withdraw", Action.REREAD: "Read again", Action.UNDONE: "Undo the last change to"}
LONGEST_REASON = 1000
DIRECTION_CHANGED = "A sensor now alarms in the other direction, so another statistic is the hazardous one."


@transaction.atomic
def request_amendment(file: Import, action: Action, user: User | None, reason: str = "") -> Job:
    file = Import.objects.select_for_update().get(pk=file.pk)
    if file.job and not file.job.is_finished:
        raise Refusal(f"{file.name} is being changed already. Wait for that to finish.")
    if action == Action.REREAD and (problem := file.preview.get("problem")):
        raise Refusal(problem["message"])
    arguments = {"pk": file.pk, "action": action, "reason": reason, "after": _check(file, action, reason).pk}
    title, url = f"{TITLES[action]} {file.name}", file.get_absolute_url()
    file.job = enqueue(file.site, f"{__name__}.run_amendment", title, arguments, user=user, url=url)
    file.save(update_fields=["job"])
    return file.job


def run_amendment(job: Job, pk: int, action: str, reason: str, after: int) -> None:
    """`after` is the last change that the user had seen, so that running twice never undoes an undo."""
    file = Import.objects.get(pk=pk)
    if file.changes.latest("pk").pk == after:
        amend(file, Action(action), job.created_by, reason, job.report)


def amend(file: Import, action: Action, user: User | None, reason: str, progress: Progress) -> None:
    """A re-read uses the corrections in `file.mapping`."""
    title = f"{action.label}: {file.name}" + (f" ({reason})" if reason else "")
    with revise(file.site, title, user, finding_alarms(progress) if action == Action.REREAD else progress) as draft:
        file.refresh_from_db(fields=["standing"])
        last = _check(file, action, reason)
        if file.standing and file.standing.source:
            draft.withdraw(file.standing.source)
        if action == Action.REREAD:
            reading = _read_again(file, draft, progress)
            draft.on_publish.append(lambda: _stand(file, reading.record(), action, user, reason))
        else:
            restored = last.before if action == Action.UNDONE else None
            if restored and restored.source:
                draft.restore(restored.source)
            draft.on_publish.append(lambda: _stand(file, restored, action, user, reason))


def outdated_statistics(files: QuerySet[Import]) -> Iterator[Import]:
    """Imports that stored maxima of a sensor that has since proved to alarm on low values, or the reverse.

    Each comes ready to be read again as it was before.
    """
    for file in files.filter(standing__report__has_statistics=True).select_related("standing", "job", "site"):
        assert file.standing
        now = dict(file.site.sensors.values_list("tag", "falling"))
        then = {
            sensor["tag"]: sensor["falling"] for sensor in file.standing.report["sensors"] if sensor["of_statistics"]
        }
        if any(now.get(tag, falling) != falling for tag, falling in then.items()):
            file.mapping, file.preview = file.standing.mapping, {}
            yield file


def refresh_statistics(job: Job) -> None:
    """A recurring job. An import whose last change failed is left for an engineer to retry."""
    for file in outdated_statistics(Import.objects.all()):
        if file.job is None or file.job.state == State.DONE:
            file.save(update_fields=["mapping", "preview"])
            request_amendment(file, Action.REREAD, None, DIRECTION_CHANGED)


def _check(file: Import, action: Action, reason: str) -> Change:
    """The file's last change, if the action may follow it."""
    last, latest = file.changes.first(), file.latest
    if last is None or latest is None:
        raise Refusal(f"{file.name} has not been imported{', as it was a duplicate' if file.same_as else ''}.")
    if latest.source is None:
        raise Refusal(f"{file.name} is a sensor register. Import a corrected one, or edit its sensors.")
    if action == Action.WITHDRAWN and file.standing is None:
        raise Refusal(f"{file.name} is already withdrawn.")
    if action == Action.UNDONE and last.action == Action.IMPORTED:
        raise Refusal(f"{file.name} has not been withdrawn or read again, so there is nothing to undo.")
    if len(reason) > LONGEST_REASON or "\0" in reason:
        raise Refusal(f"A reason is plain text of at most {LONGEST_REASON:,} characters.")
    return last


def _read_again(file: Import, draft: Draft, progress: Progress) -> Reading:
    plan = SensorPlan(file.site)
    with noting_problems(file), opened(file) as reader:
        reader.register = []  # an archive's old register must not undo later edits
        reading = Reading(file, reader, draft, plan)
        reading.add_readings(lambda fraction, message: progress(READING_SHARE * fraction, message))
    plan.commit(draft)
    return reading


def _stand(file: Import, interpretation: Interpretation | None, action: Action, user: User | None, reason: str) -> None:
    switch(file, interpretation, action, user, reason)
    if interpretation:
        file.mapping, file.preview = interpretation.mapping, {}
        file.save(update_fields=["mapping", "preview"])
