"""`python -m benchmarks.soak` asks the same of a whole server."""

import filecmp
import random
from types import SimpleNamespace

from forage.disk import bytes_used, copy_keeping_holes
from forage.images import THUMBNAIL_MAX_BYTES
from forage.precedence import Precedence
from forage.settings import MEGABYTE
from forage_retrieval.store.edge import Edge
from forage_retrieval.store.picture_file import PictureFile
from forage_retrieval.store.pictures import Part
from forage_retrieval.store.records import key_of
from forage_retrieval.store.stores import Stores
from tests.retrieval.goods import Goods, entry
from tests.stack import eventually


def settled_log(redis):
    """Its size, unless it is being rewritten."""
    state = redis.info("persistence")
    return not state["aof_rewrite_in_progress"] and max(state["aof_current_size"], 1)


def test_one_id_replaced_with_pictures_of_many_sizes_takes_no_more_disk(tmp_path):
    engine, chance, used = Edge(tmp_path, Precedence()), random.Random(0), []
    engine.open("album")
    pictures = engine.pictures(SimpleNamespace(store_id="album"), None)
    for _ in range(2):
        for _ in range(100):
            parts = {part: chance.randbytes(chance.randrange(100, THUMBNAIL_MAX_BYTES)) for part in Part}
            pictures.put({"changing": parts})
        used.append(bytes_used(tmp_path))
    engine.close()
    assert used[1] - used[0] < 10 * THUMBNAIL_MAX_BYTES


def test_deleted_pictures_give_their_room_back(tmp_path):
    pictures = PictureFile(tmp_path / "pictures")
    pictures.put({str(n): dict.fromkeys(Part, bytes(50_000)) for n in range(100)})
    pictures.delete(key_of(str(n)) for n in range(1, 100))
    assert pictures.whole([key_of("0"), key_of("1")]) == {key_of("0"): dict.fromkeys(Part, bytes(50_000))}
    pictures.close()
    assert bytes_used(tmp_path) < MEGABYTE


def test_the_log_of_the_engine_is_cut_back_as_writes_pass_through_it(tmp_path):
    stores = Stores(Edge(tmp_path, Precedence()))
    goods = Goods(stores)
    for _ in range(20):
        goods.put(entry("changing", text="x" * (MEGABYTE // 2)))
        goods.documents.flush()
    stores.close()
    [log] = tmp_path.glob("*/documents/*/wal")
    assert bytes_used(log) < 4 * MEGABYTE


def test_the_log_of_redis_is_cut_back_as_writes_pass_through_it(stack, spare_redis):
    # What other tests wrote may have put off the next rewrite.
    eventually(lambda: settled_log(spare_redis))
    spare_redis.bgrewriteaof()
    before = eventually(lambda: settled_log(spare_redis))
    for _ in range(9 + before // MEGABYTE):
        spare_redis.set("passing", bytes(MEGABYTE))
    eventually(lambda: bytes_used(stack.data / "redis") < before + 8 * MEGABYTE)


def test_a_copy_for_optimising_keeps_the_holes(tmp_path):
    old, new = tmp_path / "old", tmp_path / "new"
    with old.open("wb") as file:
        for place in (0, 3_000_000, 3_000_010, 20_000_000):
            file.seek(place)
            file.write(b"\0data\0")
        file.truncate(32_000_000)
    copy_keeping_holes(old, new)
    assert filecmp.cmp(old, new, shallow=False)
    assert bytes_used(tmp_path) < 4_000_000
