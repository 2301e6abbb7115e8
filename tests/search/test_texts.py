import pytest

from tests.api import Index, ids, marked
from tests.samples import COLOURS, report, shop

BURMESE, ZAWGYI = "မြန်မာ", "ျမန္မာ"


@pytest.fixture(scope="module")
def goods(stack):
    with Index(stack.client) as index:
        parts = [{"id": f"c{n}", "title": f"spare part AB-100{n}"} for n in (1, 2, 3)]
        yield index.add([*shop(), *parts, {"id": "html", "title": "<b>red</b> shoe & sock"}])


def test_totals_and_facets_cover_the_matches_only(goods):
    answer = goods.search("kettle", facets=["colour", "unknown"])
    assert (answer["total"], answer["total_is_exact"]) == (3, True)
    assert answer["facets"] == {"colour": dict.fromkeys(COLOURS, 1), "unknown": {}}


def test_a_common_word_alone_is_no_match(goods):
    answer = goods.search("red kettle")
    assert ids(answer)[0] == "k0"
    assert sorted(ids(answer)) == ["k0", "k1", "k2"]


def test_other_words_for_the_same_thing_find_it(goods):
    assert all("sofa" in hit["snippet"] for hit in goods.search("couch", limit=20)["hits"])
    assert goods.search("couch")["total"] == 20


def test_a_search_can_say_that_nothing_matches(goods):
    assert goods.search("photosynthesis")["total"] == 0
    assert goods.search("photosynthesis", cutoff=False)["total"] == 107


def test_one_word_texts_do_not_match_every_word(index):
    index.add([{"id": name, "name": name} for name in ("brick", "rocket", "grass", "coffee", "cat", "moon")])
    for q in ("submarine", "hose", "a bicycle"):
        assert index.search(q)["total"] == 0
    assert ids(index.search("kitten")) == ["cat"]


def test_a_good_answer_scores_about_one_and_is_the_sum_of_its_parts(goods):
    best = goods.search("electric kettle", explain=True)["hits"][0]
    assert best["score"] == pytest.approx(1, abs=0.05)
    assert sum(best["explain"]["signals"].values()) == pytest.approx(best["score"], abs=1e-4)
    assert goods.search("submarine", cutoff=False)["hits"][0]["score"] < 0.4


def test_every_document_that_holds_all_the_words_matches(index):
    aside = "The audit of the lease was late because a kettle had flooded the office of the accountant."
    index.add([*shop(), {"id": "aside", "text": aside}])
    assert sorted(ids(index.search("kettle"))) == ["aside", "k0", "k1", "k2"]


def test_a_refined_need_does_not_gather_all_that_matches_one_turn(goods):
    assert sorted(ids(goods.refine(goods.search("kettle"), "green"))) == ["k0", "k1", "k2"]


def test_a_text_that_the_model_cannot_read_competes_on_its_words(index):
    index.add([*shop(), {"id": "burmese", "title": "မြန်မာနိုင်ငံသတင်း ရေနွေးအိုး ရောင်းရန်ရှိသည် kettle"}])
    scores = {hit["id"]: hit["score"] for hit in index.search("kettle")["hits"]}
    assert scores["burmese"] > 0.8 * scores["k0"]


@pytest.mark.parametrize("n", [1, 2, 3])
def test_a_code_finds_itself_first(goods, n):
    for q in (f"AB-100{n}", f"spare part ab-100{n}", f"AB100{n}"):
        assert ids(goods.search(q))[0] == f"c{n}"
    assert marked(goods.search(f"AB-100{n}")["hits"][0]) == [f"AB-100{n}"]


def test_letter_case_changes_nothing(goods):
    assert goods.search("Red KETTLE")["hits"] == goods.search("red kettle")["hits"]


@pytest.mark.parametrize(
    "mode", [{}, {"cutoff": False}, {"sort": ["price:asc"]}, {"patches": True, "explain": True}]
)
def test_markup_stays_text(goods, mode):
    hit = next(hit for hit in goods.search("shoe", limit=200, **mode)["hits"] if hit["id"] == "html")
    assert hit["snippet"] == hit["document"]["title"] == "<b>red</b> shoe & sock"
    assert marked(hit) == ["shoe"]


def test_a_filter_applies_before_ranking(index):
    near = [{"id": f"n{n}", "title": f"kettle {n}"} for n in range(1990)]
    index.add(near + [{"id": f"t{n}", "title": "tax law", "tag": "x"} for n in range(10)])
    assert ids(index.search("kettle", filter="tag = x", cutoff=False)) == [f"t{n}" for n in range(10)]
    capped = index.search("kettle")
    assert (capped["total"], capped["total_is_exact"]) == (1000, False)
    assert index.search()["total"] == 2000


def test_the_end_of_a_long_text_counts_when_asked_in_other_words(index):
    fact = "The spare key to the vault is hidden beneath the geranium pot."
    index.add([{"id": "with", "text": report(fact)}, {"id": "without", "text": report()}, *shop()])
    assert ids(index.search("where do they keep something to unlock the safe"))[:1] == ["with"]
    assert "geranium" in index.search("geranium")["hits"][0]["snippet"]


def test_a_sentence_in_the_middle_of_a_titled_text_counts(index):
    texts = {
        "with": report("A terrier sank its teeth into the postman.", report()),
        "without": report(report()),
    }
    index.add([{"id": id, "title": "Minutes of the works committee", "text": t} for id, t in texts.items()])
    assert ids(index.search("a dog bit the mail carrier")) == ["with"]


@pytest.mark.parametrize(
    ("text", "word"), [("မြန်မာနိုင်ငံသတင်း", "နိုင်ငံ"), ("北京今天的天气预报", "天气"), ("ข่าวประเทศไทยวันนี้", "ประเทศ")]
)
def test_unspaced_scripts_are_found_and_highlighted_with_no_noise(index, text, word):
    others = ["ဘောလုံးပွဲရလဒ်", "足球比赛结果", "ผลฟุตบอล", "football results"]
    index.add([{"id": n, "title": title} for n, title in enumerate([text, *others])])
    [hit] = index.search(word)["hits"]
    assert (hit["id"], marked(hit)) == ("0", [word])


@pytest.mark.parametrize("q", [BURMESE, ZAWGYI])
def test_zawgyi_and_unicode_find_each_other(index, q):
    index.add([{"id": "unicode", "title": BURMESE}, {"id": "zawgyi", "title": ZAWGYI}])
    hits = index.search(q)["hits"]
    assert [(hit["document"]["title"], marked(hit)) for hit in hits] == [
        (BURMESE, [BURMESE]),
        (ZAWGYI, [ZAWGYI]),
    ]


def test_the_order_of_writing_does_not_change_the_ranking(stack, index):
    short = [{"id": f"s{n}", "text": f"vault {n}"} for n in range(3)]
    long = [{"id": f"l{n}", "text": report("vault " * n)[-900:]} for n in range(1, 20)]
    with Index(stack.client) as other:
        one, two = index.add(short).add(long).search("vault"), other.add(long + short).search("vault")
    assert [hit["score"] for hit in one["hits"]] == pytest.approx([hit["score"] for hit in two["hits"]])
