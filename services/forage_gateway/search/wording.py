"""A search's dealings with the completion service: its spelling before, and its count after."""

from contextlib import suppress
from dataclasses import dataclass

from redis.exceptions import RedisError

from forage.catalog import Index
from forage.queries.typed import TypedQueries, TypedQuery
from forage.rpc.status import calling
from forage.services import Service
from forage.text.dictionary import dictionary
from forage.text.wording import MAX_CHARACTERS
from forage.v1.completion_pb2 import CorrectRequest
from forage_gateway.access.keys import Key
from forage_gateway.backends import Backends
from forage_gateway.search.metrics import stage

_CORRECT_SECONDS = 2.5


@dataclass(frozen=True)
class Wording:
    key: Key
    index: Index
    visitor: str
    using: Backends

    def corrected(self, q: str) -> str | None:
        """The phrase with its typos mended, or None if it has none. Raises if the service cannot say."""
        # Most phrases are real words throughout, and need no call.
        if not dictionary(self.index.settings.language).suspects(q):
            return None
        request = CorrectRequest(scope=self.key.scope(self.index.name), q=q)
        with stage("spelling"), calling(Service.COMPLETION):
            return self.using.completion.Correct(request, timeout=_CORRECT_SECONDS).corrected or None

    def count(self, q: str, total: int, opens_need: bool) -> None:
        """Tell of a search that was answered. One without hits is told too: it ends the one before it."""
        typed = TypedQuery(
            self.index.name,
            self.index.uid,
            self.key.filter or "",
            self.visitor,
            q[:MAX_CHARACTERS],
            worth_offering=opens_need and total > 0 and len(q) <= MAX_CHARACTERS,
        )
        with suppress(RedisError):
            TypedQueries(self.using.session_redis).add(typed)
