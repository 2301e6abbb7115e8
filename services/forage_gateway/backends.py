"""Everything that the gateway talks to, built once at start-up."""

import grpc
from grpc_health.v1 import health_pb2, health_pb2_grpc

from forage.admin_key import ensure_admin_key
from forage.backup.erasures import Erasures
from forage.catalog import Catalog
from forage.encoder_client import EncoderClient
from forage.image_sources import ImageSources
from forage.profiles import Profiles
from forage.redis_client import durable_redis, session_redis
from forage.retrieval_client import RetrievalClient
from forage.rpc.channels import channel
from forage.rpc.status import calling
from forage.services import Service
from forage.sessions import Sessions
from forage.settings import Settings
from forage.tasks import Tasks
from forage.v1.completion_pb2_grpc import CompletionServiceStub
from forage.v1.encoder_pb2 import PURPOSE_QUERY
from forage.v1.feedback_pb2_grpc import FeedbackServiceStub
from forage.v1.patches_pb2_grpc import PatchesServiceStub
from forage.v1.rerank_pb2_grpc import RerankServiceStub
from forage.visitors import Visitors
from forage.write_queue import WriteQueue
from forage_gateway.access.keys import Keys
from forage_gateway.access.links import Links
from forage_gateway.offers import Offers


class Backends:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.redis = durable_redis(settings)
        self.session_redis = session_redis(settings)
        self._channels: dict[Service, grpc.Channel] = {
            s: channel(settings, s) for s in Service if s is not Service.GATEWAY
        }

        self.keys = Keys(self.redis, ensure_admin_key(settings))
        self.links = Links(self.redis)
        self.visitors = Visitors(self.redis)
        self.erasures = Erasures(self.redis, self.visitors)
        self.profiles = Profiles(self.redis)
        self.catalog = Catalog(self.redis)
        self.tasks = Tasks(self.redis)
        self.queue = WriteQueue(self.redis, settings.queue_bytes, settings.redis_copies)
        self.sessions = Sessions(self.session_redis, settings.session_seconds)
        self.offers = Offers(self.session_redis)
        self.images = ImageSources(settings.image_hosts, settings.image_fetch_seconds)
        self.encoder = EncoderClient(self._channels[Service.ENCODER], PURPOSE_QUERY)
        self.retrieval = RetrievalClient(self._channels[Service.RETRIEVAL])
        self.patches = PatchesServiceStub(self._channels[Service.PATCHES])
        self.feedback = FeedbackServiceStub(self._channels[Service.FEEDBACK])
        self.completion = CompletionServiceStub(self._channels[Service.COMPLETION])
        self.rerank = RerankServiceStub(self._channels[Service.RERANK])

    def check(self, service: Service) -> None:
        """Raise unless it answers."""
        with calling(service):
            health = health_pb2_grpc.HealthStub(self._channels[service])
            health.Check(health_pb2.HealthCheckRequest(), timeout=2)
