"""Starts the patch service."""

from threadpoolctl import threadpool_limits

from forage.catalog import Catalog
from forage.encoder_client import EncoderClient
from forage.redis_client import durable_redis
from forage.retrieval_client import RetrievalClient
from forage.rpc.channels import channel
from forage.rpc.server import serve
from forage.services import Service
from forage.settings import Settings
from forage.trained.chosen import Chosen
from forage.trained.patch_model import PatchModel
from forage.trained.request import Role
from forage.v1 import patches_pb2, patches_pb2_grpc
from forage.v1.encoder_pb2 import PURPOSE_QUERY
from forage_patches.servicer import PatchesServicer


def run(settings: Settings) -> None:
    # The matrices are too small to gain from threads, which would spin on the encoder's cores.
    threadpool_limits(1)
    redis = durable_redis(settings)
    servicer = PatchesServicer(
        Catalog(redis),
        RetrievalClient(channel(settings, Service.RETRIEVAL)),
        EncoderClient(channel(settings, Service.ENCODER), PURPOSE_QUERY),
        Chosen(settings, redis, Role.PATCHES, PatchModel.load),
    )
    serve(
        Service.PATCHES,
        settings,
        patches_pb2.DESCRIPTOR,
        lambda server: patches_pb2_grpc.add_PatchesServiceServicer_to_server(servicer, server),
    )
