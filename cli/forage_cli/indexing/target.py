"""The index that documents are sent to."""

from dataclasses import dataclass

from forage.errors import Code
from forage_cli.client import Client, Refusal, index_path
from forage_cli.failure import CommandError


@dataclass
class Target:
    client: Client
    name: str
    id_field: str = "id"
    image_field: str = "image"
    text_fields: list[str] | None = None
    # None until the index exists. An index that was deleted and made again has another.
    uid: str | None = None

    @classmethod
    def find(cls, client: Client, name: str, fields: dict[str, str]) -> "Target":
        """`fields` are the `id_field` and `image_field` that the user asked for, if any."""
        target = cls(client, name)
        try:
            found = client.call("GET", target.path)
        except Refusal as refusal:
            if refusal.code not in (Code.INDEX_NOT_FOUND.slug, Code.FORBIDDEN.slug):
                raise
            # A write key may not read the settings, but its documents create the index.
            found = fields
        for setting, wanted in fields.items():
            if found[setting] != wanted:
                raise CommandError(
                    f"The index {name} has the {setting} {found[setting]!r}, not {wanted!r}. "
                    "Name a new one with --index."
                )
        for setting in ("id_field", "image_field", "text_fields", "uid"):
            setattr(target, setting, found.get(setting, getattr(target, setting)))
        return target

    @property
    def path(self) -> str:
        return index_path(self.name)

    def create(self) -> str:
        """Make the index unless it exists, and give its uid."""
        if self.uid is None:
            fields = {"id_field": self.id_field, "image_field": self.image_field}
            self.uid = str(self.client.call("PUT", self.path, json=fields)["uid"])
        return self.uid
