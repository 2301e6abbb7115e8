"""`forage prepare`: downloads and builds the default models."""

from forage.services import Service
from forage.settings import Settings
from forage_cli.terminal import say
from forage_encoder.prepare import prepare
from forage_rerank.prepare import prepare as prepare_cross_encoder


def prepare_models(settings: Settings, service: Service | None = None) -> None:
    if service in (None, Service.ENCODER):
        for name in (settings.text_model, settings.picture_model):
            prepare(settings, name, say)
    if service in (None, Service.RERANK):
        prepare_cross_encoder(settings, say)
