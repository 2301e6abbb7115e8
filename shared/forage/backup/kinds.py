"""Every kind of key that Forage writes to Redis, and what a backup does with it.

A backup is refused while Redis holds a key of another kind, so a new kind cannot be left out by oversight.
"""

import re
from enum import Enum, auto
from typing import NamedTuple

from forage.errors import Code, ForageError

PREFIX = "forage:"
UID = "{uid}"


class Fate(Enum):
    # An index's. All of these are read at one instant, so they may depend on each other.
    TOGETHER = auto()
    # A hash with a field for each index, by its uid. It is read at that same instant.
    FIELD = auto()
    # An index's, of which there may be many. Each stands alone.
    ALONE = auto()
    # A set of the uids that a service has to clean up after. Each restored index joins it.
    REGISTER = auto()
    # The server's. A restore adds them to those that it has.
    ACCESS = auto()
    CACHE = auto()
    ERASURES = auto()
    # The backup holds it in another form.
    ELSEWHERE = auto()
    LEFT_OUT = auto()


# The first that matches counts.
_KINDS = {
    Fate.TOGETHER: (
        "blocked:{uid}",
        "feedback:{uid}:event-count",
        "feedback:{uid}:event-owners",
        "feedback:{uid}:events",
        "phrase-vectors:{uid}",
        "query-log:{uid}",
        "query-versions:{uid}",
        "votes:{uid}",
    ),
    Fate.FIELD: ("query-log-sizes",),
    Fate.ALONE: ("feedback:{uid}:*",),
    Fate.REGISTER: ("feedback-indexes", "query-indexes"),
    Fate.ACCESS: ("key:*", "keys", "revoked:*"),
    Fate.CACHE: ("phrase-vectors:stock:*",),
    Fate.ERASURES: ("erasures",),
    Fate.ELSEWHERE: ("contents", "indexes", "models:*", "secret:visitors"),
    Fate.LEFT_OUT: (
        # Work under way, and what is told of it.
        *("changes:*", "dropped", "lease:*", "lease-taker:*", "pause:*", "rebuilds", "retired-stores"),
        *("failures:*", "query-imports", "queue:*", "queue-bytes", "task:*", "tasks", "tasks:*"),
        "training:*",
        # What lasts for hours at most.
        *("counting", "offer:*", "session:*", "sessions-of:*", "sign-in:*", "typed", "votes-cast:*"),
        # It signs picture links, which last no longer.
        "secret:links",
    ),
}
_PATTERNS = [
    (re.compile(PREFIX + name.replace(UID, "(?P<uid>[0-9a-f]{16})").replace("*", ".+"), re.DOTALL), fate)
    for fate, names in _KINDS.items()
    for name in names
]


class Kind(NamedTuple):
    fate: Fate
    # The index whose key it is.
    uid: str | None


def kind_of(key: str) -> Kind:
    for pattern, fate in _PATTERNS:
        if match := pattern.fullmatch(key):
            return Kind(fate, match.groupdict().get("uid"))
    raise ForageError(
        Code.UNSUPPORTED_FORMAT,
        f"This Forage does not know the record `{key[:80]}`, and will not leave it out. Upgrade Forage.",
    )


def names_of(fate: Fate) -> tuple[str, ...]:
    return _KINDS[fate]


def key_for(name: str, uid: str = "") -> str:
    # Once, for a user's id may hold anything.
    return PREFIX + name.replace(UID, uid, 1)


def name_for(key: str, uid: str) -> str:
    name = key.removeprefix(PREFIX)
    return name.replace(uid, UID, 1) if uid else name
