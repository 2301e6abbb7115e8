"""Searches beyond the plain one, and the other calls that read an index."""

import base64
from itertools import islice

from benchmarks.growth.interfaces import Cases, Via
from forage.services import Service
from forage.v1.common_pb2 import Scope
from forage.v1.completion_pb2 import CompleteRequest, SuggestRequest
from forage.v1.encoder_pb2 import PURPOSE_QUERY, EncodePicturesRequest, Model
from forage.v1.patches_pb2 import FindPatchesRequest, MarkCandidatesRequest
from forage.v1.rerank_pb2 import Reranking, RerankRequest
from forage.v1.retrieval_pb2 import GetDocumentsRequest, Include

CASES = Cases()
GOODS, BOOK_WORDS = 10_000, 10_000
_FACETS = ["colour", "gender", "article_type", "year", "line"]


def search(work, via, index, q=None, **body):
    """Over gRPC it is the one service's part: the last stage that was asked for, with the phrase encoded."""
    through, path = work.through, f"{index.path}/search"
    if via is Via.REST:
        return through.rest(path, body | {"q": q})
    if via is Via.COMMAND:
        return through.command("search", *[q] * bool(q), "--index", index.name, *_options(body))
    answer = through.rest(path, body | {"q": q, "patches": False, "rerank": False})()
    request = through.saved(answer).saved.request
    request.ClearField("placed")
    first_stage = through.grpc(Service.RETRIEVAL, "Search", request)
    if body.get("patches"):
        hits = first_stage().candidates
        marking = MarkCandidatesRequest(scope=request.scope, state=request.state, candidates=hits)
        return through.grpc(Service.PATCHES, "MarkCandidates", marking)
    if body.get("rerank"):
        request.explain = True
        hits, neural = first_stage().candidates, Reranking(neural=True)
        reranking = RerankRequest(index=index.name, state=request.state, reranking=neural, candidates=hits)
        return through.grpc(Service.RERANK, "Rerank", reranking)
    return first_stage


def _options(body):
    for name, value in body.items():
        if isinstance(value, bool):
            yield f"--{name}" if value else f"--no-{name}"
        else:
            for one in value if isinstance(value, list) else [value]:
                yield from (f"--{name.removesuffix('s')}", one)


@CASES.add(1000, "documents")
def facets(work, via, size):
    """Five facets of a whole index"""
    return search(work, via, work.goods(size), facets=_FACETS)


@CASES.add(1000, "documents")
def facets_of_matches(work, via, size):
    """Five facets of a query's matches"""
    return search(work, via, work.goods(size), next(work.names), facets=_FACETS, cutoff=False)


@CASES.add(1000, "documents")
def sorting(work, via, size):
    """Filter, and sort by a text"""
    return search(work, via, work.goods(size), filter=f"price > {next(work.numbers)}", sort=["name:asc"])


@CASES.add(100, "values")
def long_filter(work, via, size):
    """Filter by a list"""
    numbers = work.random.sample(range(GOODS), size)
    return search(work, via, work.goods(GOODS), next(work.names), filter=f"number IN {numbers}")


@CASES.add(90, "skipped", Via.REST, Via.GRPC)
def deep_page(work, via, size):
    """Deep page of a query"""
    return search(work, via, work.goods(GOODS), next(work.names), offset=size, cutoff=False)


@CASES.add(900, "skipped", Via.REST, Via.GRPC)
def deep_sorted_page(work, via, size):
    """Deep page of a sorted index"""
    return search(work, via, work.goods(GOODS), sort=["price:desc"], offset=size)


@CASES.add(900, "skipped", Via.REST)
def next_page(work, via, size):
    """The page after a deep one"""
    index = work.goods(GOODS)
    first = search(work, via, index, sort=["price:desc"], offset=size)()
    return search(work, via, index, query_id=first["query_id"], offset=size + 10)


@CASES.add(100, "hits")
def long_page(work, via, size):
    """Long page"""
    return search(work, via, work.goods(GOODS), next(work.names), limit=size, cutoff=False)


@CASES.add(2, "turns", Via.REST, Via.GRPC)
def refining(work, via, size):
    """One more turn, on photos"""
    index, session = work.gallery(), {}
    for caption in islice(work.captions, size):
        session = {"session_id": index.search(caption, limit=0, **session)["session_id"], "refine": True}
    return search(work, via, index, next(work.captions), **session)


@CASES.add(10, "hits")
def patches_of_photos(work, via, size):
    """Patches on a page of photos"""
    return search(work, via, work.gallery(), next(work.captions), limit=size, cutoff=False, patches=True)


def _by_example(work, via, file, suffix):
    index = work.gallery()
    if via is Via.GRPC:
        model = Model(name=work.through.rest(index.path, method="GET")()["picture_model"])
        request = EncodePicturesRequest(model=model, purpose=PURPOSE_QUERY, files=[file], with_patches=True)
        return work.through.grpc(Service.ENCODER, "EncodePictures", request)
    image = work.through.file(f"example.{suffix}", file) if via is Via.COMMAND else _encoded(file)
    return search(work, via, index, image=image)


def _encoded(file):
    return base64.b64encode(file).decode()


@CASES.add(12, "megapixels")
def jpeg_example(work, via, size):
    """Search by a JPEG photo"""
    return _by_example(work, via, work.photo(size), "jpg")


@CASES.add(1.2, "megapixels")
def heic_example(work, via, size):
    """Search by a HEIC photo"""
    return _by_example(work, via, work.photo(size, "HEIF"), "heic")


@CASES.add(12, "megapixels", Via.REST, Via.GRPC)
def patches_of_an_upload(work, via, size):
    """Patches in a JPEG photo"""
    index, file, phrase = work.gallery(), work.photo(size), next(work.captions)
    if via is Via.REST:
        return work.through.rest(f"{index.path}/patches", {"q": phrase, "image": _encoded(file)})
    request = FindPatchesRequest(scope=Scope(index=index.name), phrase=phrase, image=file)
    return work.through.grpc(Service.PATCHES, "FindPatches", request)


@CASES.add(BOOK_WORDS, "words")
def finding_a_book(work, via, size):
    """Search that finds a book"""
    return search(work, via, work.library(size), next(work.claims), cutoff=False)


@CASES.add(BOOK_WORDS, "words")
def like_a_book(work, via, size):
    """Search like a book"""
    return search(work, via, work.library(size), like="book")


@CASES.add(BOOK_WORDS, "words")
def reranking_a_book(work, via, size):
    """Re-rank with a book"""
    return search(work, via, work.library(size), next(work.claims), cutoff=False, rerank=True)


@CASES.add(BOOK_WORDS, "words", Via.REST, Via.GRPC)
def patches_of_a_book(work, via, size):
    """Patches in a book"""
    index, phrase = work.library(size), next(work.claims)
    if via is Via.REST:
        return work.through.rest(f"{index.path}/patches", {"q": phrase, "like": "book"})
    request = FindPatchesRequest(scope=Scope(index=index.name), phrase=phrase, id="book")
    return work.through.grpc(Service.PATCHES, "FindPatches", request)


@CASES.add(BOOK_WORDS, "words", Via.REST, Via.GRPC)
def getting_a_book(work, via, size):
    """Get a book"""
    index = work.library(size)
    if via is Via.REST:
        return work.through.rest(f"{index.path}/documents/book", method="GET")
    request = GetDocumentsRequest(scope=Scope(index=index.name), ids=["book"], include=Include(document=True))
    return work.through.grpc(Service.RETRIEVAL, "GetDocuments", request)


def _suggest(work, via, index, phrase):
    answer = index.search(phrase)
    if via is Via.REST:
        return work.through.rest(f"{index.path}/suggest", {"session_id": answer["session_id"]})
    request = SuggestRequest(search=work.through.saved(answer).saved.request, limit=10)
    return work.through.grpc(Service.COMPLETION, "Suggest", request)


@CASES.add(BOOK_WORDS, "words", Via.REST, Via.GRPC)
def suggesting_from_a_book(work, via, size):
    """Suggest, with a book"""
    return _suggest(work, via, work.library(size), next(work.claims))


@CASES.add(1000, "documents", Via.REST, Via.GRPC)
def suggesting(work, via, size):
    """Suggest"""
    return _suggest(work, via, work.goods(size), next(work.names))


@CASES.add(1000, "documents", Via.REST, Via.GRPC)
def completing(work, via, size):
    """Complete"""
    index, prefix = work.goods(size), next(work.names)[:2]
    if via is Via.REST:
        return work.through.rest(f"{index.path}/complete", {"prefix": prefix})
    request = CompleteRequest(scope=Scope(index=index.name), prefix=prefix, limit=10)
    return work.through.grpc(Service.COMPLETION, "Complete", request)


@CASES.add(1000, "documents", Via.REST)
def fields(work, via, size):
    """List the fields"""
    return work.through.rest(f"{work.goods(size).path}/fields", method="GET")
