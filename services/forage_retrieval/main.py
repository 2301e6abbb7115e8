"""Starts retrieval."""

import threading

from forage.catalog import Catalog
from forage.changes import Changes
from forage.encoder_client import EncoderClient
from forage.image_sources import ImageSources
from forage.redis_client import durable_redis
from forage.rpc.channels import channel
from forage.rpc.server import serve
from forage.services import Service
from forage.settings import Settings
from forage.trained.chosen import Chosen
from forage.trained.reorderer import DEPTHS, Reorderer
from forage.v1 import retrieval_pb2
from forage.v1.encoder_pb2 import PURPOSE_INDEXING, PURPOSE_QUERY
from forage.v1.retrieval_pb2_grpc import add_RetrievalServiceServicer_to_server
from forage.write_queue import WriteQueue
from forage_retrieval.servicer import RetrievalServicer
from forage_retrieval.store.stores import Stores
from forage_retrieval.writing.consumer import Consumer
from forage_retrieval.writing.indexer import Tools


def run(settings: Settings) -> None:
    redis, encoder = durable_redis(settings), channel(settings, Service.ENCODER)
    catalog, stores = Catalog(redis), Stores.chosen_by(settings)
    tools = Tools(
        catalog,
        Changes(redis),
        EncoderClient(encoder, PURPOSE_INDEXING),
        EncoderClient(encoder, PURPOSE_QUERY),
        ImageSources(settings.image_hosts, settings.image_fetch_seconds),
    )
    consumer = Consumer(WriteQueue(redis, settings.queue_bytes, settings.redis_copies), stores, tools)
    threading.Thread(target=consumer.run, daemon=True).start()
    models = {role: Chosen(settings, redis, role, Reorderer) for role in DEPTHS}
    servicer = RetrievalServicer(catalog, stores, models)
    serve(
        Service.RETRIEVAL,
        settings,
        retrieval_pb2.DESCRIPTOR,
        lambda server: add_RetrievalServiceServicer_to_server(servicer, server),
    )
    stores.close()
