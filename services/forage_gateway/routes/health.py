"""Probes. They need no key."""

from typing import Annotated

from fastapi import Query

from forage.services import Service
from forage_gateway.routes.parameters import Using, router

routes = router("health")


@routes.get("/livez")
async def livez() -> dict[str, str]:
    return {"status": "alive"}


@routes.get("/readyz")
def readyz(
    using: Using,
    searches: Annotated[bool, Query(description="Whether searches must be answerable too.")] = False,
) -> dict[str, str]:
    """200 while writes can be taken.

    An outage of retrieval meets every gateway at once. If it took them out of their load balancer, writes
    would fail too, and nobody would be told the cause.
    """
    using.redis.ping()
    if searches:
        # Without the other services they can still be answered, marked `degraded`.
        using.session_redis.ping()
        using.check(Service.RETRIEVAL)
    return {"status": "ready"}
