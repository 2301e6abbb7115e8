"""Starts the feedback service."""

import logging
import threading
import time

from redis.exceptions import RedisError
from threadpoolctl import threadpool_limits

from forage.redis_client import durable_redis, session_redis
from forage.retrieval_client import RetrievalClient
from forage.rpc.channels import channel
from forage.rpc.server import serve
from forage.services import Service
from forage.sessions import Sessions
from forage.settings import Settings
from forage.v1 import feedback_pb2, feedback_pb2_grpc
from forage_feedback.memory import Memory
from forage_feedback.quality import Census
from forage_feedback.servicer import FeedbackServicer

log = logging.getLogger(__name__)

_SWEEP_SECONDS = 5


def run(settings: Settings) -> None:
    # The matrices are too small to gain from threads, which would spin on the encoder's cores.
    threadpool_limits(1)
    sessions = Sessions(session_redis(settings), settings.session_seconds)
    memory = Memory(durable_redis(settings), sessions)
    servicer = FeedbackServicer(memory, RetrievalClient(channel(settings, Service.RETRIEVAL)))
    threading.Thread(target=_keep_sweeping, args=(memory,), daemon=True).start()
    threading.Thread(target=Census(memory).run, daemon=True).start()
    serve(
        Service.FEEDBACK,
        settings,
        feedback_pb2.DESCRIPTOR,
        lambda server: feedback_pb2_grpc.add_FeedbackServiceServicer_to_server(servicer, server),
    )


def _keep_sweeping(memory: Memory) -> None:
    while True:
        time.sleep(_SWEEP_SECONDS)
        try:
            memory.sweep()
        except RedisError as error:
            log.warning("Could not erase the feedback of deleted indexes: %s", error)
