"""Training, and the models that it makes."""

from forage_gateway.routes.parameters import router

routes = router("training")
