"""Starts the encoder service."""

from threadpoolctl import threadpool_limits

from forage.rpc.server import serve
from forage.services import Service
from forage.settings import Settings
from forage.v1 import encoder_pb2, encoder_pb2_grpc
from forage_encoder.encoder import Encoder
from forage_encoder.scheduler import Scheduler
from forage_encoder.servicer import EncoderServicer
from forage_encoder.shelf import Shelf


def run(settings: Settings) -> None:
    # NumPy's share of the work is small, and its threads would spin on the cores that the graphs need.
    threadpool_limits(1)
    shelf = Shelf(settings)
    servicer = EncoderServicer(shelf, Encoder(shelf, Scheduler(shelf.threads)))
    serve(
        Service.ENCODER,
        settings,
        encoder_pb2.DESCRIPTOR,
        lambda server: encoder_pb2_grpc.add_EncoderServiceServicer_to_server(servicer, server),
    )
