"""Writes a backup as it is read from retrieval, Redis and the store of trained models."""

from collections.abc import Generator, Iterator, Sequence
from datetime import UTC, datetime
from importlib.metadata import version

from forage.backup.archive import ArchiveWriter, Backup, SavedIndex, SavedModel, Series
from forage.backup.kinds import Fate
from forage.backup.records import RecordReader
from forage.catalog import Contents, Definition, Index
from forage.trained.shared_store import model_store
from forage.trained.store import Manifest
from forage_gateway.backends import Backends


class Taking:
    def __init__(self, names: Sequence[str], using: Backends) -> None:
        """Of the named indexes, or else all. What can be refused is refused here, before the first byte."""
        self._using, self._begun = using, datetime.now(UTC)
        self._indexes = [using.catalog.get(name) for name in sorted({*names})] or using.catalog.all()
        self._is_whole = not names
        self._records = RecordReader(using.redis)
        self.archive = ArchiveWriter()

    def pieces(self) -> Iterator[bytes]:
        indexes, models = [], []
        for index in self._indexes:
            indexes.append((yield from self._add_index(index)))
        # After the indexes, so that every model that one of them names is here.
        store = model_store(self._using.settings, self._using.redis)
        for manifest in store.all():
            if not (self._is_whole or any(_belongs(manifest, saved.definition) for saved in indexes)):
                continue
            folder = store.folder(manifest.model_id)
            models.append(SavedModel(manifest=manifest, files=sorted(path.name for path in folder.iterdir())))
            yield from self.archive.add_model(models[-1], folder)
        keys, caches, erasures = (Series(folder=name) for name in ("keys", "caches", "erasures"))
        yield from self.archive.add(keys, self._records.of_server(Fate.ACCESS))
        yield from self.archive.add(caches, self._records.of_server(Fate.CACHE))
        # After the indexes, so that it covers the erasures that came while they were read.
        yield from self.archive.add(erasures, self._records.erasures())
        yield self.archive.finish(
            Backup(
                forage_version=version("forage-search"),
                created=self._begun,
                indexes=indexes,
                models=models,
                keys=keys,
                caches=caches,
                erasures=erasures,
            )
        )

    def _add_index(self, index: Index) -> Generator[bytes, None, SavedIndex]:
        documents, records = (Series(folder=f"indexes/{index.name}/{p}") for p in ("documents", "records"))
        for response in self._using.retrieval.export_index(index.name):
            if response.HasField("batch"):
                yield from self.archive.add(documents, [response.batch])
        index = Index(Definition.load(response.definition), Contents.load(response.contents))
        yield from self.archive.add(records, self._records.of_index(index.uid))
        definition = index.definition.model_copy(update={"visitor_salt": self._using.visitors.salt(index)})
        return SavedIndex(
            definition=definition, contents=index.contents, documents=documents, records=records
        )


def _belongs(model: Manifest, index: Definition) -> bool:
    """It was trained there, is in use there, or can be rolled back to."""
    used = (index.settings.models.values(), *index.earlier_models.values())
    return model.index == index.name or any(model.model_id in ids for ids in used)
