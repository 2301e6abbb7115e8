"""Records in Redis as plain lists, sets and maps, which do not depend on its version or its encodings."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import product
from typing import Any, NamedTuple

from redis import Redis
from redis.client import Pipeline

from forage.backup.archive import damaged
from forage.backup.kinds import PREFIX, Fate, Kind, key_for, kind_of, name_for, names_of
from forage.v1 import backup_pb2 as pb
from forage.v1.backup_pb2 import SavedItem as Item

_AT_ONCE = 1000
# An index's records are written ahead of the index, and lapse if it never appears.
_STAGED_SECONDS = 3600


class _Form(NamedTuple):
    shape: pb.Shape.ValueType
    ask: Callable[[Any, str], object]
    items: Callable[[Any], list[Item]]
    # With the server's own record of that name, the two are merged.
    add: Callable[[Any, str, Item], object]


# By Redis's name for the type.
_FORMS = {
    b"string": _Form(
        pb.SHAPE_VALUE,
        lambda pipe, key: pipe.get(key),
        lambda value: [Item(value=value)],
        lambda pipe, key, item: pipe.set(key, item.value),
    ),
    b"list": _Form(
        pb.SHAPE_LIST,
        lambda pipe, key: pipe.lrange(key, 0, -1),
        lambda values: [Item(value=value) for value in values],
        lambda pipe, key, item: pipe.rpush(key, item.value),
    ),
    b"set": _Form(
        pb.SHAPE_SET,
        lambda pipe, key: pipe.smembers(key),
        lambda names: [Item(name=name) for name in sorted(names)],
        lambda pipe, key, item: pipe.sadd(key, item.name),
    ),
    b"hash": _Form(
        pb.SHAPE_MAP,
        lambda pipe, key: pipe.hgetall(key),
        lambda values: [Item(name=name, value=value) for name, value in sorted(values.items())],
        lambda pipe, key, item: pipe.hset(key, item.name, item.value),
    ),
    b"zset": _Form(
        pb.SHAPE_SCORES,
        lambda pipe, key: pipe.zrange(key, 0, -1, withscores=True),
        lambda scores: [Item(name=name, score=score) for name, score in scores],
        lambda pipe, key, item: pipe.zadd(key, {item.name: item.score}, gt=True),
    ),
    b"stream": _Form(
        pb.SHAPE_LOG,
        lambda pipe, key: pipe.xrange(key),
        lambda log: [Item(name=id, fields={n.decode(): v for n, v in fields.items()}) for id, fields in log],
        lambda pipe, key, item: pipe.xadd(key, dict(item.fields), item.name),
    ),
}
_ADD = {form.shape: form.add for form in _FORMS.values()}


class RecordReader:
    def __init__(self, redis: Redis) -> None:
        """Refuses a Redis that holds a key of an unknown kind."""
        self._redis = redis
        self._keys: dict[Kind, list[str]] = defaultdict(list)
        for key in sorted({key.decode() for key in redis.scan_iter(f"{PREFIX}*", count=_AT_ONCE)}):
            self._keys[kind_of(key)].append(key)

    def of_index(self, uid: str) -> Iterator[pb.RecordBatch]:
        together = [key_for(name, uid) for name in names_of(Fate.TOGETHER)]
        yield self._read(together, uid, names_of(Fate.FIELD))
        yield from self._pages(self._keys[Kind(Fate.ALONE, uid)], uid)

    def of_server(self, fate: Fate) -> Iterator[pb.RecordBatch]:
        return self._pages(self._keys[Kind(fate, None)], "")

    def erasures(self) -> Iterator[pb.RecordBatch]:
        """By name, for the first may have come since the keys were listed."""
        return self._pages([key_for(name) for name in names_of(Fate.ERASURES)], "")

    def _pages(self, keys: Sequence[str], uid: str) -> Iterator[pb.RecordBatch]:
        return (self._read(keys[at : at + _AT_ONCE], uid) for at in range(0, len(keys), _AT_ONCE))

    def _read(self, keys: Sequence[str], uid: str, fields_of: Sequence[str] = ()) -> pb.RecordBatch:
        """At one instant. A key's type says how to read it, so one that is not known yet costs a round."""
        forms: dict[str, _Form] = {}
        while True:
            pipe = self._redis.pipeline()
            for key in keys:
                pipe.type(key)
            for key, form in forms.items():
                form.ask(pipe, key)
                pipe.pexpiretime(key)
            for name in fields_of:
                pipe.hget(key_for(name), uid)
            replies = iter(pipe.execute())
            found = {key: _FORMS[type] for key, type in zip(keys, replies, strict=False) if type != b"none"}
            if found.keys() <= forms.keys():
                break
            forms |= found
        batch = pb.RecordBatch()
        for (key, form), value, ends in zip(forms.items(), replies, replies, strict=False):
            if value:
                name, items = name_for(key, uid), form.items(value)
                batch.records.add(name=name, shape=form.shape, items=items, expires_at=max(ends, 0))
        for name, value in zip(fields_of, replies, strict=True):
            if value:
                batch.records.add(name=name, shape=pb.SHAPE_VALUE, items=[Item(value=value)])
        return batch


class RecordWriter:
    """Nothing that it is given is in effect, or lasts, before `commit`."""

    def __init__(self, redis: Redis) -> None:
        self._redis = redis
        self._uids: list[str] = []
        # By key. The first is in milliseconds since 1970, and 0 for never.
        self._expiries: dict[str, int] = {}
        self._fields: dict[str, dict[Any, bytes]] = defaultdict(dict)
        self._of_server: dict[str, pb.SavedRecord] = {}

    def add_index(self, uid: str, batches: Iterator[pb.RecordBatch]) -> None:
        self._uids.append(uid)
        for batch in batches:
            staging = self._redis.pipeline(transaction=False)
            for record in batch.records:
                key = key_for(record.name, uid)
                if _fate_of(record, uid, (Fate.TOGETHER, Fate.ALONE, Fate.FIELD)) is Fate.FIELD:
                    self._fields[key][uid] = record.items[0].value
                else:
                    _stage(staging, key, record)
                    self._expiries[key] = record.expires_at
            staging.execute()

    def add_to_server(self, fate: Fate, batches: Iterator[pb.RecordBatch]) -> None:
        for record in (record for batch in batches for record in batch.records):
            _fate_of(record, "", [fate])
            self._of_server[key_for(record.name)] = record
            self._expiries[key_for(record.name)] = record.expires_at

    def commit(self, pipe: Pipeline) -> None:
        """In the transaction that makes the indexes appear."""
        for key, record in self._of_server.items():
            for item in record.items:
                _ADD[record.shape](pipe, key, item)
        for key, fields in self._fields.items():
            pipe.hset(key, mapping=fields)
        for name, uid in product(names_of(Fate.REGISTER), self._uids):
            pipe.sadd(key_for(name), uid)
        for key, expires_at in self._expiries.items():
            if expires_at:
                pipe.pexpireat(key, expires_at)
            else:
                pipe.persist(key)


def _stage(staging: Pipeline, key: str, record: pb.SavedRecord) -> None:
    for at in range(0, len(record.items), _AT_ONCE):
        for item in record.items[at : at + _AT_ONCE]:
            _ADD[record.shape](staging, key, item)
        staging.expire(key, _STAGED_SECONDS)
        if at:
            staging.execute()


def _fate_of(record: pb.SavedRecord, uid: str, allowed: Sequence[Fate]) -> Fate:
    """A file names only records of the kinds that its part is for, and none of another index."""
    fate, owner = kind_of(key_for(record.name, uid))
    if fate not in allowed or owner not in (None, uid) or record.shape not in _ADD or not record.items:
        raise damaged(f"the record `{record.name[:80]}` is out of place")
    return fate
