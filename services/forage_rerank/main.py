"""Starts the rerank service."""

from forage.rpc.server import serve
from forage.services import Service
from forage.settings import Settings
from forage.v1 import rerank_pb2, rerank_pb2_grpc


def run(settings: Settings) -> None:
    servicer = rerank_pb2_grpc.RerankServiceServicer()  # type: ignore[abstract]
    serve(
        Service.RERANK,
        settings,
        rerank_pb2.DESCRIPTOR,
        lambda server: rerank_pb2_grpc.add_RerankServiceServicer_to_server(servicer, server),
    )
