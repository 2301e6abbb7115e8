"""The gRPC face of feedback."""

import grpc

from forage.catalog import Index
from forage.hilbert.behaviour import visits_of
from forage.profiles import Profile
from forage.retrieval_client import RetrievalClient
from forage.sessions import Session, session_not_found
from forage.v1 import feedback_pb2 as pb
from forage.v1.common_pb2 import Scope
from forage.v1.feedback_pb2_grpc import FeedbackServiceServicer
from forage_feedback import analysis, trail, users
from forage_feedback.items import Items
from forage_feedback.memory import Memory
from forage_feedback.recommender import Recommender
from forage_feedback.recording import Batch
from forage_feedback.taste import Taste

_QUERIES_OF_A_TRAIL = 50


class FeedbackServicer(FeedbackServiceServicer):
    def __init__(self, memory: Memory, retrieval: RetrievalClient) -> None:
        self._memory, self._retrieval, self._items = memory, retrieval, Items(retrieval)

    def RecordEvents(
        self, request: pb.RecordEventsRequest, context: grpc.ServicerContext
    ) -> pb.RecordEventsResponse:
        return Batch(request, self._memory, self._retrieval).record()

    def MeasureScent(
        self, request: pb.MeasureScentRequest, context: grpc.ServicerContext
    ) -> pb.MeasureScentResponse:
        session = self._session(request.session_id)
        queries = self._memory.sessions.latest_queries(session.id, _QUERIES_OF_A_TRAIL)
        response = trail.measured(session, queries)
        index = self._memory.catalog.find(request.scope.index)
        if index and index.edition == session.header.edition:
            recommender = self._recommender(index, request.scope, session, session.header.user_id)
            response.hits.extend(recommender.scented(trail.latest_hits(queries)))
        return response

    def Recommend(self, request: pb.RecommendRequest, context: grpc.ServicerContext) -> pb.RecommendResponse:
        index = self._memory.catalog.get(request.scope.index)
        session = self._session(request.session_id) if request.session_id else None
        recommender = self._recommender(index, request.scope, session, request.user_id)
        return recommender.recommend(request.cue, self._retrieval)

    def GetUser(self, request: pb.GetUserRequest, context: grpc.ServicerContext) -> pb.GetUserResponse:
        return users.described(self._memory.catalog.get(request.index), request.user_id, self._memory)

    def EraseUser(self, request: pb.EraseUserRequest, context: grpc.ServicerContext) -> pb.EraseUserResponse:
        return users.erased(self._memory.catalog.get(request.index), request.user_id, self._memory)

    def Analyze(self, request: pb.AnalyzeRequest, context: grpc.ServicerContext) -> pb.AnalyzeResponse:
        return analysis.analyze(request)

    def _session(self, session_id: str) -> Session:
        if session := self._memory.sessions.find(session_id):
            return session
        raise session_not_found(session_id)

    def _recommender(self, index: Index, scope: Scope, session: Session | None, user_id: str) -> Recommender:
        profile = self._memory.profiles.get(index.uid, user_id) if user_id else Profile()
        taste = Taste.of(profile, visits_of(session.id, session.events) if session else [])
        return Recommender(index, scope, taste, self._items)
