"""The services. Each has one name for its folder, proto, settings and metric label."""

from enum import StrEnum


class Service(StrEnum):
    """`forage_<name>.main.run(settings)` runs one until SIGTERM or SIGINT."""

    GATEWAY = "gateway"
    ENCODER = "encoder"
    RETRIEVAL = "retrieval"
    PATCHES = "patches"
    FEEDBACK = "feedback"
    COMPLETION = "completion"
    RERANK = "rerank"
