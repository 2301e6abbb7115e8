"""Starts the completion service."""

from threadpoolctl import threadpool_limits

from forage.catalog import Catalog
from forage.changes import Changes
from forage.encoder_client import EncoderClient
from forage.queries.blocked import BlockedPhrases
from forage.queries.imported import ImportedQueries
from forage.redis_client import durable_redis, session_redis
from forage.retrieval_client import RetrievalClient
from forage.rpc.channels import channel
from forage.rpc.server import serve
from forage.services import Service
from forage.settings import Settings
from forage.text.dictionary import dictionary
from forage.trained.chosen import Chosen
from forage.trained.completer import TrainedCompleter
from forage.trained.request import Role
from forage.trained.suggester import TrainedSuggester
from forage.v1 import completion_pb2, completion_pb2_grpc
from forage.v1.encoder_pb2 import PURPOSE_INDEXING, PURPOSE_QUERY
from forage.write_queue import WriteQueue
from forage_completion.bank_builder import BankBuilder
from forage_completion.completer import Completer
from forage_completion.corpora import Corpora
from forage_completion.counting import Counter
from forage_completion.holdings import Holdings, Stores
from forage_completion.servicer import CompletionServicer
from forage_completion.settings import CompletionSettings
from forage_completion.suggesting.suggester import Suggester
from forage_completion.upkeep import Upkeep
from forage_completion.votes import Votes


def run(settings: Settings) -> None:
    # The matrices are too small to gain from threads, which would spin on the encoder's cores.
    threadpool_limits(1)
    # Now, and not within the first search's deadline.
    dictionary("en")
    own, redis = CompletionSettings(), durable_redis(settings)
    for_sessions = session_redis(settings)
    catalog, encoder = Catalog(redis), channel(settings, Service.ENCODER)
    retrieval = RetrievalClient(channel(settings, Service.RETRIEVAL))
    stores = Stores(
        own,
        ImportedQueries(redis),
        BlockedPhrases(redis),
        Votes(redis, for_sessions, own),
        Corpora(retrieval, Changes(redis)),
        BankBuilder(redis, retrieval, EncoderClient(encoder, PURPOSE_INDEXING), own.vectors),
    )
    holdings = Holdings(stores)
    counter = Counter(for_sessions, catalog, stores.corpora, stores.votes, own.settle_seconds)
    completer = Completer(
        holdings,
        EncoderClient(encoder, PURPOSE_QUERY),
        Chosen(settings, redis, Role.COMPLETER, TrainedCompleter.load),
    )
    suggester = Suggester(holdings, retrieval, Chosen(settings, redis, Role.SUGGESTER, TrainedSuggester.load))
    queue = WriteQueue(redis, settings.queue_bytes)
    servicer = CompletionServicer(
        redis, queue, retrieval, holdings, stores.corpora, completer, suggester, counter
    )
    Upkeep(redis, catalog, stores, holdings, counter).start()
    serve(
        Service.COMPLETION,
        settings,
        completion_pb2.DESCRIPTOR,
        lambda server: completion_pb2_grpc.add_CompletionServiceServicer_to_server(servicer, server),
    )
