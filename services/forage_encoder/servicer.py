"""The gRPC face of the encoder."""

from dataclasses import asdict

import grpc

from forage.errors import ForageError
from forage.v1 import common_pb2, encoder_pb2, encoder_pb2_grpc
from forage_encoder.encoder import Call, EncodedPicture, Encoder, PictureOptions
from forage_encoder.shelf import Shelf


class EncoderServicer(encoder_pb2_grpc.EncoderServiceServicer):
    def __init__(self, shelf: Shelf, encoder: Encoder) -> None:
        self._shelf = shelf
        self._encoder = encoder

    def DescribeModel(
        self, request: encoder_pb2.DescribeModelRequest, context: grpc.ServicerContext
    ) -> encoder_pb2.DescribeModelResponse:
        facts = self._shelf.description(request.name, context.is_active)
        return encoder_pb2.DescribeModelResponse(fingerprint=facts["fingerprint"], width=facts["width"])

    def EncodeTexts(
        self, request: encoder_pb2.EncodeTextsRequest, context: grpc.ServicerContext
    ) -> encoder_pb2.EncodeTextsResponse:
        vectors = self._encoder.encode_texts(_call(request, context), request.texts)
        return encoder_pb2.EncodeTextsResponse(vectors=vectors)

    def EncodePictures(
        self, request: encoder_pb2.EncodePicturesRequest, context: grpc.ServicerContext
    ) -> encoder_pb2.EncodePicturesResponse:
        box = request.box
        options = PictureOptions(
            (box.x0, box.y0, box.x1, box.y1) if request.HasField("box") else None,
            request.with_patches,
            request.with_thumbnail,
        )
        pictures = self._encoder.encode_pictures(_call(request, context), request.files, options)
        return encoder_pb2.EncodePicturesResponse(pictures=map(_message, pictures))


def _call(
    request: encoder_pb2.EncodeTextsRequest | encoder_pb2.EncodePicturesRequest, context: grpc.ServicerContext
) -> Call:
    query = request.purpose == encoder_pb2.PURPOSE_QUERY
    return Call(request.model.name, request.model.fingerprint, query, context.is_active)


def _message(picture: EncodedPicture | ForageError) -> encoder_pb2.EncodedPicture:
    if isinstance(picture, ForageError):
        failure = common_pb2.Failure(code=picture.code.slug, message=picture.message)
        return encoder_pb2.EncodedPicture(failure=failure)
    return encoder_pb2.EncodedPicture(**asdict(picture))
