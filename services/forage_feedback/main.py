"""Starts the feedback service."""

from forage.rpc.server import serve
from forage.services import Service
from forage.settings import Settings
from forage.v1 import feedback_pb2, feedback_pb2_grpc


def run(settings: Settings) -> None:
    servicer = feedback_pb2_grpc.FeedbackServiceServicer()  # type: ignore[abstract]
    serve(
        Service.FEEDBACK,
        settings,
        feedback_pb2.DESCRIPTOR,
        lambda server: feedback_pb2_grpc.add_FeedbackServiceServicer_to_server(servicer, server),
    )
