"""The calls of the feedback service."""

from forage_gateway.routes.parameters import router

routes = router("feedback")
