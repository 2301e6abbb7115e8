"""A document's id and fields, as the index's settings see them."""

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from forage.errors import Code, ForageError
from forage.values import Scalar

# The command line reads documents too, and the catalog would bring it Redis and protobuf.
if TYPE_CHECKING:
    from forage.catalog import IndexSettings

MAX_ID_CHARACTERS = 1024


def id_of(document: Mapping[str, Any], id_field: str) -> str:
    value = document.get(id_field)
    if isinstance(value, float) and value.is_integer() and abs(value) < 2**53:
        value = int(value)
    if (
        isinstance(value, str | int)
        and not isinstance(value, bool)
        and 0 < len(str(value)) <= MAX_ID_CHARACTERS
    ):
        return str(value)
    if id_field in document:
        problem = f"`{id_field}` is {repr(value)[:60]}"
    else:
        problem = f"`{id_field}` is missing among the fields {repr(list(document))[:200]}"
    raise ForageError(
        Code.INVALID_DOCUMENT,
        f"{problem}. An id is a whole number or a string of 1 to {MAX_ID_CHARACTERS:,} characters; the "
        "index's `id_field` names its field.",
    )


def leaves(value: Any, field: str = "", place: str = "") -> Iterator[tuple[str, str, Scalar]]:
    """Each scalar with its field ("reviews.text") and its exact place ("reviews.0.text")."""
    if isinstance(value, dict):
        for name, inner in value.items():
            yield from leaves(inner, _join(field, name), _join(place, name))
    elif isinstance(value, list):
        for number, inner in enumerate(value):
            yield from leaves(inner, field, _join(place, str(number)))
    elif value is not None:
        yield field, place, value


def is_listed(field: str, names: Sequence[str] | None) -> bool:
    """A name covers the fields nested in it, and no list covers all."""
    return names is None or any(field == name or field.startswith(f"{name}.") for name in names)


def searched_texts(
    fields: Mapping[str, Any], settings: "IndexSettings", displayed: bool = False
) -> dict[str, str]:
    """The searched values by place. Numbers and the id count only where `text_fields` names them."""
    named = settings.text_fields
    return {
        place: str(value)
        for field, place, value in leaves(fields)
        if (
            isinstance(value, str) and field != settings.id_field
            if named is None
            else is_listed(field, named)
        )
        and str(value).strip()
        and (not displayed or is_displayed(field, settings))
    }


def is_displayed(field: str, settings: "IndexSettings") -> bool:
    return field in (settings.id_field, settings.image_field) or is_listed(field, settings.displayed_fields)


def displayed(fields: Mapping[str, Any], settings: "IndexSettings") -> dict[str, Any]:
    """The fields cut down to `displayed_fields`, at any depth."""

    def pruned(value: Any, field: str) -> Any:
        if isinstance(value, list):
            return [pruned(inner, field) for inner in value if isinstance(inner, dict | list)]
        kept = {}
        for name, inner in value.items():
            path = _join(field, name)
            if is_displayed(path, settings):
                kept[name] = inner
            elif isinstance(inner, dict | list) and any(
                shown.startswith(f"{path}.") for shown in settings.displayed_fields or ()
            ):
                kept[name] = pruned(inner, path)
        return kept

    shown: dict[str, Any] = pruned(fields, "")
    return shown


def _join(outer: str, name: str) -> str:
    return f"{outer}.{name}" if outer else name
