"""`forage prepare`: downloads and builds the default models."""

from forage.settings import Settings
from forage_cli.terminal import say
from forage_encoder.prepare import prepare
from forage_rerank.prepare import prepare as prepare_cross_encoder


def prepare_models(settings: Settings) -> None:
    for name in (settings.text_model, settings.picture_model):
        prepare(settings, name, say)
    prepare_cross_encoder(settings, say)
