import pytest

from forage.text.analyser import Analyser
from forage.text.zawgyi import to_unicode

ZAWGYI_AND_UNICODE = [
    ("ျမန္မာ", "မြန်မာ"),
    ("မဂၤလာပါ", "မင်္ဂလာပါ"),
    ("ေက်ာင္း", "ကျောင်း"),
    ("ရန္ကုန္ၿမိဳ႕", "ရန်ကုန်မြို့"),
    ("တကၠသိုလ္", "တက္ကသိုလ်"),
    ("ကေလး", "ကလေး"),  # valid in both encodings, but a word in only one
    ("၎င္း", "၎င်း"),
    ("၁၉၄၈ ခုႏွစ္ ဇန္န၀ါရီ ၄ ရက္", "၁၉၄၈ ခုနှစ် ဇန်နဝါရီ ၄ ရက်"),
    ("😀 BBC သတင္း မွာ ေၾကညာသည္။", "😀 BBC သတင်း မှာ ကြေညာသည်။"),
]
SHAN = "မႂ်ႇသုင်ၶႃႈ လိၵ်ႈတႆး မိူင်းတႆး ၶၢဝ်ႇ ၼမ်ႉ ႁိူၼ်း ၵေႃႉ"
MON = "ဘာသာမန် ဂကူမန် မၞိဟ်ဂမၠိုင် ဍုၚ် ပ္ဍဲ သ္ဂောံ ဒှ်"
KAREN = "ကညီကျိာ် ပှၤကညီ တၢ်ဘျုး အဝဲသ့ၣ် မ့ၢ် ဖၠုံလိက် ဆ်ုဂး"
UNICODE_THAT_LOOKS_LIKE_ZAWGYI = "အမေရိကား အခြား ရွာ တက္ကစီ အမြဲ ကျွန်ုပ် ယောက်ျား ၀ေဖန်"


@pytest.mark.parametrize(("zawgyi", "unicode"), ZAWGYI_AND_UNICODE)
def test_zawgyi_is_converted_and_unicode_is_not(zawgyi, unicode):
    assert to_unicode(zawgyi) == unicode
    assert to_unicode(unicode) == unicode


@pytest.mark.parametrize(("zawgyi", "unicode"), ZAWGYI_AND_UNICODE)
def test_both_encodings_give_the_same_terms_and_query(zawgyi, unicode):
    analyser = Analyser()
    assert analyser.terms(zawgyi) == analyser.terms(unicode)
    assert analyser.query(zawgyi) == analyser.query(unicode)


@pytest.mark.parametrize("text", [SHAN, MON, KAREN, UNICODE_THAT_LOOKS_LIKE_ZAWGYI])
def test_unicode_is_left_alone_whole_and_word_by_word(text):
    for part in [text, *text.split()]:
        assert to_unicode(part) == part


@pytest.mark.parametrize("gap", [" ", "\n"])
def test_a_text_may_hold_both_encodings(gap):
    unicode, zawgyi = "မြန်မာနိုင်ငံ သတင်းများ", "ရန္ကုန္ၿမိဳ႕ ေက်ာင္းသားမ်ား"
    expected = gap.join([unicode, "ရန်ကုန်မြို့ ကျောင်းသားများ", unicode])
    assert to_unicode(gap.join([unicode, zawgyi, unicode])) == expected


def test_syllables_keep_their_finals_and_stacks():
    assert Analyser().terms("ကမ္ဘာ့သတင်း")[:3] == ["ကမ္ဘာ့", "သ", "တင်း"]


@pytest.mark.parametrize(
    ("typed", "standard"),
    [
        ("နုိင်", "နိုင်"),
        ("သည\u103a\u1037", "သည\u1037\u103a"),
        ("၀န်ကြီး", "ဝန်ကြီး"),
        ("၂ဝ၂ဝ", "၂၀၂၀"),
        ("စျေး", "ဈေး"),
        ("ယာဥ်", "ယာဉ်"),
        ("မြန် မာ", "မြန်မာ"),
        ("မြန်\u200bမာ", "မြန်မာ"),
    ],
)
def test_spellings_that_look_alike_give_the_same_terms(typed, standard):
    assert Analyser().terms(typed) == Analyser().terms(standard)


def test_particles_are_not_asked_for():
    assert Analyser().query("နိုင်ငံတွင်").words == {"နိုင်ငံ"}
