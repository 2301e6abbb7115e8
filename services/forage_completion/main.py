"""Starts the completion service."""

import grpc

from forage.rpc.server import serve
from forage.services import Service
from forage.settings import Settings
from forage.v1 import completion_pb2, completion_pb2_grpc


class _Servicer(completion_pb2_grpc.CompletionServiceServicer):
    def ForgetVisitor(
        self, request: completion_pb2.ForgetVisitorRequest, context: grpc.ServicerContext
    ) -> completion_pb2.ForgetVisitorResponse:
        return completion_pb2.ForgetVisitorResponse()


def run(settings: Settings) -> None:
    servicer = _Servicer()  # type: ignore[abstract]
    serve(
        Service.COMPLETION,
        settings,
        completion_pb2.DESCRIPTOR,
        lambda server: completion_pb2_grpc.add_CompletionServiceServicer_to_server(servicer, server),
    )
