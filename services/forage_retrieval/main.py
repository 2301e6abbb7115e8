"""Starts retrieval."""

import threading
from functools import partial

from forage.catalog import Catalog
from forage.changes import Changes
from forage.encoder_client import EncoderClient
from forage.image_sources import ImageSources
from forage.precedence import Precedence
from forage.rebuilds import Rebuilds
from forage.redis_client import durable_redis
from forage.rpc.channels import channel
from forage.rpc.server import serve
from forage.services import Service
from forage.settings import Settings
from forage.trained.chosen import Chosen
from forage.trained.reorderer import ROLES, Reorderer
from forage.trained.shared_store import model_store
from forage.v1 import retrieval_pb2
from forage.v1.encoder_pb2 import PURPOSE_INDEXING, PURPOSE_QUERY
from forage.v1.retrieval_pb2_grpc import add_RetrievalServiceServicer_to_server
from forage.write_queue import WriteQueue
from forage_retrieval.moving.exporter import Export
from forage_retrieval.servicer import RetrievalServicer
from forage_retrieval.store.stores import Stores
from forage_retrieval.writing.consumer import Consumer
from forage_retrieval.writing.indexer import Tools
from forage_retrieval.writing.pause import Pauses
from forage_retrieval.writing.rebuilder import Rebuilder


def run(settings: Settings) -> None:
    redis, encoder = durable_redis(settings), channel(settings, Service.ENCODER)
    precedence = Precedence()
    catalog, stores = Catalog(redis), Stores.chosen_by(settings, precedence)
    tools = Tools(
        catalog,
        Changes(redis),
        EncoderClient(encoder, PURPOSE_INDEXING),
        EncoderClient(encoder, PURPOSE_QUERY),
        ImageSources(settings.image_hosts, settings.image_fetch_seconds),
        precedence,
    )
    queue = WriteQueue(redis, settings.queue_bytes, settings.redis_copies)
    rebuilder = Rebuilder(Rebuilds(redis), stores, model_store(settings, redis), tools)
    consumer = Consumer(queue, stores, tools, rebuilder, Pauses(redis), settings)
    threading.Thread(target=consumer.run, daemon=True).start()
    models = {role: Chosen(settings, redis, role, Reorderer) for role in ROLES}
    servicer = RetrievalServicer(catalog, stores, precedence, models, partial(Export, redis, stores, queue))
    serve(
        Service.RETRIEVAL,
        settings,
        retrieval_pb2.DESCRIPTOR,
        lambda server: add_RetrievalServiceServicer_to_server(servicer, server),
    )
    stores.close()
