"""Calls to the encoder, in arrays and with deadlines."""

from collections.abc import Sequence

import grpc

from forage.errors import Code, ForageError
from forage.rpc.sizes import in_parts
from forage.rpc.status import calling
from forage.services import Service
from forage.v1 import encoder_pb2 as pb
from forage.v1.encoder_pb2_grpc import EncoderServiceStub
from forage.vectors import Floats, unpack

# Long enough to load a built model from disk on the first query.
_QUERY_SECONDS = 10
# Long enough to download and build one.
_INDEXING_SECONDS = 900


class EncoderClient:
    def __init__(self, channel: grpc.Channel, purpose: pb.Purpose.ValueType) -> None:
        self._stub = EncoderServiceStub(channel)
        self._purpose = purpose
        self._seconds = _QUERY_SECONDS if purpose == pb.PURPOSE_QUERY else _INDEXING_SECONDS

    def describe(self, name: str) -> pb.DescribeModelResponse:
        with calling(Service.ENCODER):
            return self._stub.DescribeModel(pb.DescribeModelRequest(name=name), timeout=_INDEXING_SECONDS)

    def texts(self, model: pb.Model, texts: Sequence[str]) -> list[Floats]:
        """A vector of size 0 stands for a text that the model cannot read."""

        def encode(part: Sequence[str]) -> Sequence[bytes]:
            request = pb.EncodeTextsRequest(model=model, purpose=self._purpose, texts=part)
            with calling(Service.ENCODER):
                return self._stub.EncodeTexts(request, timeout=self._seconds).vectors

        return [unpack(vector) for vector in in_parts(encode, texts)] if texts else []

    def pictures(
        self,
        model: pb.Model,
        files: Sequence[bytes],
        *,
        with_patches: bool = True,
        with_thumbnail: bool = True,
    ) -> list[pb.EncodedPicture | ForageError]:
        def encode(part: Sequence[bytes]) -> Sequence[pb.EncodedPicture]:
            request = pb.EncodePicturesRequest(
                model=model,
                purpose=self._purpose,
                files=part,
                with_patches=with_patches,
                with_thumbnail=with_thumbnail,
            )
            with calling(Service.ENCODER):
                return self._stub.EncodePictures(request, timeout=self._seconds).pictures

        pictures = in_parts(encode, files) if files else []
        return [
            ForageError(Code[p.failure.code.upper()], p.failure.message) if p.HasField("failure") else p
            for p in pictures
        ]

    def example(self, model: pb.Model, file: bytes, with_thumbnail: bool = False) -> pb.EncodedPicture:
        [picture] = self.pictures(model, [file], with_thumbnail=with_thumbnail)
        if isinstance(picture, ForageError):
            raise ForageError(picture.code, f"`image` cannot be used. {picture.message}")
        return picture
