"""A patch model learns from the log and events, and is judged on pictures that it has not seen."""

from forage_trainer.examples import Sourcing, by_document

SOURCING = Sourcing(groups=by_document, most_needs=20_000, most_held_out=1500)
