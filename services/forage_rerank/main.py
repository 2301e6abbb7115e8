"""Starts the rerank service."""

from pydantic import Field
from pydantic_settings import BaseSettings, SettingsConfigDict
from threadpoolctl import threadpool_limits

from forage.catalog import Catalog
from forage.profiles import Profiles
from forage.redis_client import durable_redis
from forage.retrieval_client import RetrievalClient
from forage.rpc.channels import channel
from forage.rpc.server import serve
from forage.services import Service
from forage.settings import Settings
from forage.trained.chosen import Chosen
from forage.trained.ranker import Ranker
from forage.trained.request import Role
from forage.v1 import rerank_pb2, rerank_pb2_grpc
from forage_rerank.cross_encoder import LazyCrossEncoder
from forage_rerank.neural import NeuralStage
from forage_rerank.readers import Readers
from forage_rerank.servicer import RerankServicer


class RerankSettings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="FORAGE_", env_ignore_empty=True, frozen=True)

    # Past this, the candidates that the model has not reached keep their places.
    rerank_seconds: float = Field(2, gt=0, le=8)


def run(settings: Settings) -> None:
    # NumPy's share of the work is small, and its threads would spin on the cores that the graph needs.
    threadpool_limits(1)
    redis, retrieval = durable_redis(settings), RetrievalClient(channel(settings, Service.RETRIEVAL))
    servicer = RerankServicer(
        Catalog(redis),
        retrieval,
        NeuralStage(LazyCrossEncoder(settings), Chosen(settings, redis, Role.RANKER, Ranker.load).of),
        Readers(Profiles(redis), retrieval),
        RerankSettings().rerank_seconds,
    )
    serve(
        Service.RERANK,
        settings,
        rerank_pb2.DESCRIPTOR,
        lambda server: rerank_pb2_grpc.add_RerankServiceServicer_to_server(servicer, server),
    )
