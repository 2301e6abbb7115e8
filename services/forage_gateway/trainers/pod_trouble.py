"""Says what is wrong with a trainer's pod."""

from typing import Any

_LONGEST_QUOTE = 300


def trouble_of(pod: Any) -> str | None:
    status = pod.status
    # A death comes first, for the wait that follows it only says that there was one.
    containers = [*(status.init_container_statuses or ()), *(status.container_statuses or ())]
    for container in containers:
        death = container.state.terminated or container.last_state.terminated
        if death and death.reason == "OOMKilled":
            return "The trainer ran out of memory. Raise its limit, in the chart's `trainer.resources`."
        if death and death.exit_code:
            last_words = (death.message or "").strip().rpartition("\n")[2]
            return _saying(f"The trainer died with status {death.exit_code}", last_words)
    if status.phase == "Failed":
        return _saying("The trainer's pod was stopped", status.message)
    for container in containers:
        if waiting := container.state.waiting:
            return _saying(f"The trainer's pod is pending ({waiting.reason})", waiting.message)
    for condition in status.conditions or ():
        if condition.type == "PodScheduled" and condition.status == "False":
            return _saying(f"The trainer's pod is pending ({condition.reason})", condition.message)
    return "The trainer's pod is pending." if status.phase == "Pending" else None


def _saying(what: str, quote: str | None) -> str:
    return f"{what}: {quote[:_LONGEST_QUOTE]}" if quote else f"{what}."
