"""Words that say little of what a query is about.

Documents keep them, so "The Who" can be found; only queries discount them. A language with no list loses
little, as BM25 discounts common words anyway.
"""

from forage.text.folding import fold, strip_accents
from forage.text.languages import NOT_IN_LATIN

_LATIN = {
    "en": """
        a about also am an and any are as at be because been being both but by can could did do does doing
        each for from had has have having he her here him his how i if in into is it it's its many may me
        might much must my no nor not of on onto or our shall she should so some such than that the their
        them then there these they this those to too upon very was we were what what's when where whether
        which while who whom whose why will with would you your
    """,
    "de": """
        aber als am an auch auf aus bei das dass dem den der des die ein eine einem einen einer eines er es
        für hat ich im in ist mit nach nicht oder sich sie sind und vom von war was wer wie wird wo zu zum zur
    """,
    "es": "a al como con cual de del donde el en es la las lo los no o para por que se son su un una y",
    "fr": """
        à au aux avec ce ces comment dans de des du elle en est et il je la le les ne ou par pas pour que quel
        quelle qui sa se ses sont sur un une
    """,
    "it": "a al alla che chi come con da dei del della di e gli i il in la le lo nel non o per si su un una",
    "nl": "aan als bij dat de die een en het hoe in is met naar niet of om op te van voor wat wie zijn",
    "pt": "a ao as com como da das de do dos e em na não no o onde os ou para por qual que se um uma",
}
# A script of its own tells the language, so these apply whatever the index is set to.
_OTHER = {
    "my": """
        က ကို ကြ ကြောင်း ခဲ့ စွာ တယ် တဲ့ တို့ တွင် တွေ ထံ နဲ့ နှင့် ပါ ပြီ ပြီး ဖို့ ဖြင့် မ မည် မည့် မယ် များ မှ မှာ ရ ရန်
        ရဲ့ လည်း လို့ သည် သည့် သော သို့ ဟာ ဟု အား ၌ ၍ ၏
    """,
    "ja": "から が した して する で です と な に の は へ ます まで も や を",
    "ru": "а в во где для же и из к как на не о от по с со у что это",
    "th": "กับ ก็ ของ คือ จะ จาก ที่ นี้ ว่า หรือ เป็น และ ใน ให้ ได้",
    "zh": "与 了 什么 吗 呢 和 在 或 是 的 與",
}


def stop_words(language: str) -> frozenset[str]:
    """The folded stop words of an index in this language."""
    latin = _LATIN.get("en" if language in NOT_IN_LATIN else language, "")
    words = " ".join([latin, *_OTHER.values()]).split()
    return frozenset(strip_accents(fold(word)) for word in words)
