"""Stand-ins for a Qdrant server, for tests that have none.

`LocalMode` is qdrant-client's own imitation, made to insist on what a server insists on. `serving` puts it
behind Qdrant's gRPC protocol, so that real processes can share it. Neither has shards or replicas.
"""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import grpc
import numpy as np
from qdrant_client import QdrantClient, models
from qdrant_client import grpc as pb
from qdrant_client.conversions.conversion import GrpcToRest, RestToGrpc


class LocalMode(QdrantClient):
    def __init__(self):
        super().__init__(":memory:")
        self.indexes = {}

    def create_collection(self, name, **config):
        super().create_collection(name, **config)
        self.indexes[name] = {}

    def create_payload_index(self, name, path, schema, **_):
        self.indexes[name][path] = models.PayloadSchemaType(getattr(schema, "type", schema))
        return models.UpdateResult(status=models.UpdateStatus.COMPLETED)

    def get_collection(self, name):
        described = super().get_collection(name)
        for path, kind in self.indexes[name].items():
            described.payload_schema[path] = models.PayloadIndexInfo(data_type=kind, points=0)
        return described

    def facet(self, name, path, *more, **options):
        assert self.indexes[name][path] == "keyword"
        return super().facet(name, path, *more, **options)

    def scroll(self, name, where, limit, order=None, **options):
        assert not order or self.indexes[name][order.key] == "float"
        return super().scroll(name, where, limit, order, **options)

    def upsert(self, name, points, **options):
        assert points and all(np.size(vector) < 2**20 for point in points for vector in point.vector.values())
        return super().upsert(name, points, **options)


@contextmanager
def serving(api_key=None, certificate=None, host="127.0.0.1", port=0):
    """Give the settings that lead to it."""
    options = [
        ("grpc.max_receive_message_length", -1),
        ("grpc.http2.min_ping_interval_without_data_ms", 1000),
    ]
    server = grpc.server(ThreadPoolExecutor(4), interceptors=[_Doorman(api_key)], options=options)
    local = LocalMode()
    pb.add_CollectionsServicer_to_server(_Collections(local), server)
    pb.add_PointsServicer_to_server(_Points(local), server)
    if certificate:
        pair = certificate.key.read_bytes(), certificate.cert.read_bytes()
        port = server.add_secure_port(f"{host}:{port}", grpc.ssl_server_credentials([pair]))
    else:
        port = server.add_insecure_port(f"{host}:{port}")
    server.start()
    try:
        yield {
            "qdrant_url": f"{'https' if certificate else 'http'}://{host}:{port}",
            "qdrant_grpc_port": port,
            "qdrant_api_key": api_key,
            "qdrant_tls_ca": certificate and certificate.ca,
        }
    finally:
        server.stop(None).wait()


class _Doorman(grpc.ServerInterceptor):
    """Checks the key, and lets one call in at a time: local mode is not safe for threads."""

    def __init__(self, api_key):
        self._api_key, self._lock = api_key, threading.Lock()

    def intercept_service(self, continuation, details):
        handler = continuation(details)

        def guarded(request, context):
            if dict(details.invocation_metadata).get("api-key") != self._api_key:
                context.abort(grpc.StatusCode.UNAUTHENTICATED, "Invalid API key")
            with self._lock:
                return handler.unary_unary(request, context)

        return handler._replace(unary_unary=guarded)


class _Collections(pb.CollectionsServicer):
    def __init__(self, local):
        self._local = local

    def CollectionExists(self, request, _):
        exists = self._local.collection_exists(request.collection_name)
        return pb.CollectionExistsResponse(result=pb.CollectionExists(exists=exists))

    def Create(self, request, _):
        sparse = GrpcToRest.convert_sparse_vector_config(request.sparse_vectors_config)
        self._local.create_collection(request.collection_name, sparse_vectors_config=sparse)
        return pb.CollectionOperationResponse(result=True)

    def Get(self, request, _):
        described = self._local.get_collection(request.collection_name)
        return pb.GetCollectionInfoResponse(result=RestToGrpc.convert_collection_info(described))

    def Delete(self, request, _):
        return pb.CollectionOperationResponse(result=self._local.delete_collection(request.collection_name))


class _Points(pb.PointsServicer):
    def __init__(self, local):
        self._local = local

    def Count(self, request, _):
        counted = self._local.count(request.collection_name, _filter(request))
        return pb.CountResponse(result=pb.CountResult(count=counted.count))

    def Scroll(self, request, _):
        order = GrpcToRest.convert_order_by(request.order_by) if request.HasField("order_by") else None
        offset = request.offset.num if request.HasField("offset") else None
        points, _ = self._local.scroll(
            request.collection_name, _filter(request), request.limit, order, offset=offset, with_payload=False
        )
        return pb.ScrollResponse(result=map(_retrieved, points))

    def Get(self, request, _):
        points = self._local.retrieve(
            request.collection_name,
            [id.num for id in request.ids],
            GrpcToRest.convert_with_payload_selector(request.with_payload),
            GrpcToRest.convert_with_vectors_selector(request.with_vectors),
        )
        return pb.GetResponse(result=map(_retrieved, points))

    def Facet(self, request, _):
        hits = self._local.facet(request.collection_name, request.key, _filter(request), request.limit).hits
        return pb.FacetResponse(hits=map(RestToGrpc.convert_facet_value_hit, hits))

    def Query(self, request, _):
        query, where = GrpcToRest.convert_query(request.query), _filter(request)
        found = self._local.query_points(
            request.collection_name,
            query,
            request.using,
            None,
            where,
            limit=request.limit,
            with_payload=False,
        )
        return pb.QueryResponse(result=map(RestToGrpc.convert_scored_point, found.points))

    def CreateVectorName(self, request, _):
        given = request.dense_config
        dense = models.DenseVectorConfig(
            size=given.size, distance=GrpcToRest.convert_distance(given.distance)
        )
        if given.HasField("multivector_config"):
            dense.multivector_config = GrpcToRest.convert_multivector_config(given.multivector_config)
        config = models.DenseVectorNameConfig(dense=dense)
        return _done(self._local.create_vector_name(request.collection_name, request.vector_name, config))

    def CreateFieldIndex(self, request, _):
        kind = pb.FieldType.Name(request.field_type).removeprefix("FieldType").lower()
        return _done(self._local.create_payload_index(request.collection_name, request.field_name, kind))

    def Upsert(self, request, _):
        points, unless = (
            [*map(GrpcToRest.convert_point_struct, request.points)],
            _filter(request, "update_filter"),
        )
        return _done(self._local.upsert(request.collection_name, points, update_filter=unless))

    def UpdateVectors(self, request, _):
        points, unless = (
            [*map(GrpcToRest.convert_point_vectors, request.points)],
            _filter(request, "update_filter"),
        )
        return _done(self._local.update_vectors(request.collection_name, points, update_filter=unless))

    def Delete(self, request, _):
        return _done(self._local.delete(request.collection_name, _filter(request.points)))


def _filter(request, field="filter"):
    return GrpcToRest.convert_filter(getattr(request, field)) if request.HasField(field) else None


def _retrieved(point):
    return RestToGrpc.convert_record(point.model_copy(update={"payload": point.payload or {}}))


def _done(result):
    return pb.PointsOperationResponse(result=RestToGrpc.convert_update_result(result))
