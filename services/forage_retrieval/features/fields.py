"""Features as fields to filter and sort by: `features.valence`, or `valence` for short."""

from collections.abc import Mapping
from dataclasses import replace

from forage import filters
from forage.documents import is_listed
from forage.features import MAIN_FEATURES
from forage_retrieval.store.documents import DocumentStore

FIELDS = {name: f"features.{name}" for name in MAIN_FEATURES}


def as_values(features: Mapping[str, float]) -> dict[str, list[float]]:
    return {field: [features[name]] for name, field in FIELDS.items() if name in features}


def meant_by(field: str, documents: DocumentStore) -> str:
    """The short name is the index's own field wherever it has one, as a catalogue of music may."""
    return FIELDS[field] if field in FIELDS and field not in documents.fields() else field


def spelt_out(parsed: filters.Filter, documents: DocumentStore, image_field: str) -> filters.Filter:
    match parsed:
        case filters.Not(operand):
            return filters.Not(spelt_out(operand, documents, image_field))
        case filters.And(operands) | filters.Or(operands):
            return replace(parsed, operands=tuple(spelt_out(o, documents, image_field) for o in operands))
        case filters.HasPicture():
            return parsed
        case filters.Exists(field) if field == image_field:
            return filters.HasPicture()
        case filters.Exists(field):
            # An object exists if anything in it does.
            inner = [name for name in documents.fields() - {*FIELDS.values()} if is_listed(name, [field])]
            return filters.Or(tuple(map(filters.Exists, sorted({meant_by(field, documents), *inner}))))
        case _:
            return replace(parsed, field=meant_by(parsed.field, documents))
