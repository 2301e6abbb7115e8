"""A ranker learns from the log and events, and is judged on queries that it has not seen."""

from forage_trainer.examples import Sourcing

SOURCING = Sourcing()
