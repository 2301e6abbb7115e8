"""The calls of the completion service."""

from forage_gateway.routes.parameters import router

routes = router("completion")
