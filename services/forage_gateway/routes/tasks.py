"""Following work that was answered 202."""

from typing import Annotated

from fastapi import Query

from forage.errors import Code, ForageError
from forage.tasks import LISTED, Task, TaskSummary, task_not_found
from forage_gateway.routes.parameters import Admin, AnyKey, Using, router

routes = router("tasks")


@routes.get("/tasks")
def list_tasks(
    _: Admin, using: Using, limit: Annotated[int, Query(ge=1, le=LISTED)] = 20
) -> list[TaskSummary]:
    """The newest first."""
    return using.tasks.latest(limit)


@routes.get("/tasks/{task_id}")
def get_task(key: AnyKey, task_id: str, using: Using) -> Task:
    if "write" not in key.actions:
        raise ForageError(Code.FORBIDDEN, "This call needs a key with the action `write`.")
    task = using.tasks.get(task_id)
    if not key.allows("write", task.index):
        raise task_not_found(task_id)
    return task
