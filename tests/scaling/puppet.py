"""A service whose calls do as their `index` says, and print that they came."""

import os
import sys

from forage.errors import Code, ForageError
from forage.rpc.server import serve
from forage.rpc.sizes import MESSAGE_BYTES
from forage.services import Service
from forage.settings import Settings
from forage.v1 import feedback_pb2, feedback_pb2_grpc


class Puppet(feedback_pb2_grpc.FeedbackServiceServicer):
    def GetUser(self, request, context):
        obey(request.index)
        return feedback_pb2.GetUserResponse(hidden=["x" * MESSAGE_BYTES] if request.index == "gush" else [])

    def RecordEvents(self, request, context):
        obey(request.scope.index)
        return feedback_pb2.RecordEventsResponse()


def obey(order):
    print(order, flush=True)
    if order.startswith("hold"):
        sys.stdin.readline()
    elif order == "refuse":
        raise ForageError(Code.UNAVAILABLE, "What it needs is down.")
    elif order == f"die at {Settings().service_host}":
        os._exit(1)


if __name__ == "__main__":
    register = feedback_pb2_grpc.add_FeedbackServiceServicer_to_server
    serve(Service.FEEDBACK, Settings(), feedback_pb2.DESCRIPTOR, lambda server: register(Puppet(), server))
