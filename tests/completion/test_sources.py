"""What is offered from documents and from an imported log."""

import pytest

from tests.api import bearer, ok, refusal
from tests.completion.keystrokes import block, import_log, offered
from tests.samples import shop
from tests.stack import eventually

KETTLES = {"red electric kettle", "blue electric kettle", "green electric kettle"}


def test_a_fresh_index_offers_titles_values_and_frequent_phrases(index):
    index.add(shop())
    assert offered(index, "Red e")[0] == "red electric kettle"
    assert "electric kettle" in offered(index, "el")
    assert offered(index, "gr")[0] == "green"
    assert len(offered(index, "", limit=7)) == 7


def test_a_long_text_gives_only_phrases_that_recur(index):
    filler = "It is the case that there is more to be said of this, but not here and not by us. "
    index.add(
        [
            {
                "id": 1,
                "text": f"{filler}The boundary layer is thin. Ask jo@example.org of the boundary dispute.",
            },
            {"id": 2, "text": f"{filler}A boundary layer may separate."},
        ]
    )
    assert set(offered(index, "bound")) == {"boundary", "boundary layer"}
    assert offered(index, "jo") == []


def test_deleted_and_changed_documents_stop_feeding_at_once_and_after_a_restart(stack, index):
    index.add([{"id": n, "title": f"{'walnut' if n < 20 else 'willow'} table {n}"} for n in range(40)])
    assert "walnut table" in offered(index, "w")
    index.delete(ids=list(range(19)))
    index.merge([{"id": 19, "title": "wicker chair"}])
    before = offered(index, "w", limit=100)
    assert "wicker chair" in before and not any("walnut" in text for text in before)
    assert index.search("wallnut")["corrected_q"] is None
    stack.crash("completion")
    assert eventually(lambda: index.post("complete", prefix="w").is_success)
    assert offered(index, "w", limit=100) == before


def test_a_log_goes_first_by_popularity_and_imports_add_up(index):
    index.add(shop())
    import_log(index, {"Kettle  descaler": 5, "kettlebell": 8})
    assert offered(index, "ket")[:3] == ["kettlebell", "kettle descaler", "kettle"]
    import_log(index, {"kettle descaler": 5})
    answer = ok(index.post("complete", prefix="", limit=2))["completions"]
    assert [c["text"] for c in answer] == ["kettle descaler", "kettlebell"]
    assert answer[0]["score"] / answer[1]["score"] == pytest.approx(10 / 8, rel=1e-3)
    ok(index.client.delete(f"{index.path}/queries"))
    assert offered(index, "ket") == ["kettle"]


def test_a_prefix_never_seen_is_completed_from_endings(index):
    index.configure()
    import_log(index, {"flights to new york": 3, "hotels in new york": 2, "new yogurt": 1, "cheap yarn": 9})
    assert offered(index, "trains to new y")[0] == "trains to new york"
    assert offered(index, "blue ya") == ["blue yarn"]


def test_a_large_log_guesses_freely_but_after_what_documents_hold(index):
    index.add([{"id": 1, "title": "zebra print rug"}])
    import_log(index, {f"room {n} {end}": 1 for n in range(600) for end in ("price", "photos")})
    assert set(offered(index, "suite 7 p")[:3]) == {"suite 7 price", "suite 7 photos", "suite 7 print"}
    assert offered(index, "zebra p")[0] == "zebra print rug"
    block(index, "photos")
    assert "suite 7 photos" not in offered(index, "suite 7 p")


@pytest.mark.parametrize("prefix", ["elcetric k", "eletric ke", "electric kettel", "leectr", "electirc"])
def test_a_typo_in_a_prefix_is_forgiven(index, prefix):
    index.add(shop())
    assert "electric kettle" in offered(index, prefix)[:2]


def test_scripts_accents_and_case(index):
    titles = ["မြန်မာနိုင်ငံ သတင်း", "ကျောင်းသား", "北京今天的天气预报", "Crème Brûlée", "Части света"]
    index.add([{"id": n, "title": title} for n, title in enumerate(titles)])
    import_log(index, {"ေရႊေစ်း": 2, "café": 3, "cafe": 1})
    for prefix in ("မ", "မြ", "မြန်", "ျမ", "ျမန္", "ျမန္မာႏို", "မြန်မာ နိုင်", "မြန်မာနိုင်ငံသ"):
        assert "မြန်မာနိုင်ငံ သတင်း" in offered(index, prefix), prefix
    for prefix in ("ကျ", "က်", "ေက်ာ"):
        assert "ကျောင်းသား" in offered(index, prefix), prefix
    assert offered(index, "ရွှေ") == offered(index, "ေရႊ") == ["ရွှေဈေး"]
    assert "北京今天的天气预报" in offered(index, "北")
    assert "天气" in offered(index, "天")
    assert offered(index, "CREME B")[0] == "crème brûlée"
    assert offered(index, "части С") == ["части света"]
    assert offered(index, "caf") == ["café"]


def test_a_keys_filter_and_the_displayed_fields_bind_completions_and_corrections(index):
    index.add([*shop()[:3], {"id": "s", "title": "samovar", "colour": "blue", "supplier": "zenobia ltd"}])
    import_log(index, {"samovar recall": 5})
    red, anyone = index.key(filter="colour = red"), index.key()
    assert KETTLES & set(offered(index, "", red, limit=100)) == {"red electric kettle"}
    assert offered(index, "sam", red) == offered(index, "samvoar", red) == []
    assert index.search("samvoar", red)["corrected_q"] is None
    assert offered(index, "sam", anyone) == ["samovar recall", "samovar"]
    assert index.search("zenobai", anyone)["corrected_q"] == "zenobia"
    assert refusal(index.post("complete", red, like="s")) == (404, "document_not_found")

    ok(index.client.patch(index.path, json={"displayed_fields": ["title"]}))
    assert offered(index, "zen", anyone) == []
    assert index.search("zenobai", anyone)["corrected_q"] is None
    assert "red electric kettle" in offered(index, "re", red)


def test_a_blocked_phrase_is_in_no_completion_or_correction(index):
    index.add(shop())
    import_log(index, {f"red scam {n}": 100 for n in range(30)} | {"red scampi": 1, "红色骗局": 1})
    block(index, "SCAM", "electric kettle", "guitar", "骗局")
    assert offered(index, "red s", limit=1) == ["red scampi"]
    assert not any("electric kettle" in text for text in offered(index, "red electric k"))
    assert offered(index, "红") == []
    assert index.search("giutar")["corrected_q"] is None
    assert "SCAM" in ok(index.client.get(f"{index.path}/blocked-phrases"))["phrases"]
    block(index)
    assert offered(index, "red s")[0].startswith("red scam ")


@pytest.mark.parametrize(
    ("media_type", "body"),
    [
        (
            "application/json",
            '[{"q": "tea pot", "count": 1200}, {"q": " "}, {"q": "tea", "count": -1}, {"q": "tent"}]',
        ),
        ("application/x-ndjson", '{"q": "tea pot", "count": 1200}\n{"q": \n{"query": "tea"}\n{"q": "tent"}'),
        ("text/csv", '\ufeffQ,Count,Country\r\ntea pot,"1,200",UK\r\n,3,UK\r\ntea,many,UK\r\ntent,,UK\r\n'),
    ],
)
def test_a_bad_row_is_reported_by_itself(index, media_type, body):
    index.configure()
    headers = {"Content-Type": media_type} | bearer(index.key("write"))
    task = index.finished(index.client.post(f"{index.path}/queries", content=body, headers=headers))
    assert (task["status"], task["done"], task["total"]) == ("succeeded", 4, 4)
    assert [f["message"].split()[1].strip(":,") for f in task["failed"]] == ["2", "3"]
    assert offered(index, "te") == ["tea pot", "tent"]


def test_refusals(index):
    assert refusal(index.post("complete", prefix="a")) == (404, "index_not_found")
    index.configure()
    key = index.key()
    assert offered(index, "") == offered(index, "\0 \u202e") == []
    too_long = index.post("complete", prefix="a" * 201)
    assert refusal(too_long) == (400, "invalid_request") and "200" in too_long.json()["message"]
    assert refusal(index.post("complete", session_id="none")) == (404, "session_not_found")
    assert refusal(index.post("complete", key, user_id="ann")) == (403, "forbidden")
    assert refusal(index.post("queries", key, q="a")) == (403, "forbidden")
    blocking = index.client.put(f"{index.path}/blocked-phrases", json={"phrases": []}, headers=bearer(key))
    assert refusal(blocking) == (403, "forbidden")


def test_an_import_outlives_the_service(stack, index):
    index.configure()
    with stack.frozen("completion"):
        accepted = index.client.post(f"{index.path}/queries", json=[{"q": "teapot"}])
        assert ok(index.client.get(f"/tasks/{ok(accepted)['task_id']}"))["status"] == "enqueued"
    stack.crash("completion")
    assert index.finished(accepted)["status"] == "succeeded"
    assert eventually(lambda: index.post("complete", prefix="t").is_success)
    assert offered(index, "t") == ["teapot"]
