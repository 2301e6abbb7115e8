"""Features as fields to filter and sort by: `features.valence`, or `valence` for short."""

from collections.abc import Mapping
from dataclasses import replace

from forage import filters
from forage.features import MAIN_FEATURES
from forage_retrieval.store.documents import DocumentStore

FIELDS = {name: f"features.{name}" for name in MAIN_FEATURES}


def as_values(features: Mapping[str, float]) -> dict[str, list[float]]:
    return {field: [features[name]] for name, field in FIELDS.items() if name in features}


def meant_by(field: str, documents: DocumentStore) -> str:
    """The short name is the index's own field wherever it has one, as a catalogue of music may."""
    return FIELDS[field] if field in FIELDS and field not in documents.fields() else field


def spelt_out(parsed: filters.Filter, documents: DocumentStore) -> filters.Filter:
    match parsed:
        case filters.Not(operand):
            return filters.Not(spelt_out(operand, documents))
        case filters.And(operands) | filters.Or(operands):
            return replace(parsed, operands=tuple(spelt_out(operand, documents) for operand in operands))
        case _:
            return replace(parsed, field=meant_by(parsed.field, documents))
