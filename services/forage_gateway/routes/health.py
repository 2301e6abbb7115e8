"""Probes. They need no key."""

from forage.services import Service
from forage_gateway.routes.parameters import Using, router

routes = router("health")


@routes.get("/livez")
async def livez() -> dict[str, str]:
    return {"status": "alive"}


@routes.get("/readyz")
def readyz(using: Using) -> dict[str, str]:
    """200 once searches can be answered. Without the other services they still can, marked `degraded`."""
    using.check([Service.RETRIEVAL])
    return {"status": "ready"}
