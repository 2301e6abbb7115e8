"""Starts the completion service."""

from forage.rpc.server import serve
from forage.services import Service
from forage.settings import Settings
from forage.v1 import completion_pb2, completion_pb2_grpc


def run(settings: Settings) -> None:
    servicer = completion_pb2_grpc.CompletionServiceServicer()  # type: ignore[abstract]
    serve(
        Service.COMPLETION,
        settings,
        completion_pb2.DESCRIPTOR,
        lambda server: completion_pb2_grpc.add_CompletionServiceServicer_to_server(servicer, server),
    )
