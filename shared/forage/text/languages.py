"""The languages that an index can be set to. Nothing here loads ICU, so the gateway can validate with it."""

_ISO_639_1 = """
aa ab ae af ak am an ar as av ay az ba be bg bi bm bn bo br bs ca ce ch co cr cs cu cv cy da de dv dz ee el en
eo es et eu fa ff fi fj fo fr fy ga gd gl gn gu gv ha he hi ho hr ht hu hy hz ia id ie ig ii ik io is it iu ja
jv ka kg ki kj kk kl km kn ko kr ks ku kv kw ky la lb lg li ln lo lt lu lv mg mh mi mk ml mn mr ms mt my na nb
nd ne ng nl nn no nr nv ny oc oj om or os pa pi pl ps pt qu rm rn ro ru rw sa sc sd se sg si sk sl sm sn so sq
sr ss st su sv sw ta te tg th ti tk tl tn to tr ts tt tw ty ug uk ur uz ve vi vo wa wo xh yi yo za zh zu
"""
LANGUAGES = frozenset(_ISO_639_1.split())

# Snowball knows its stemmers by these same codes.
_STEMMED = """
ar ca cs da de el en eo es et eu fa fi fr ga hi hu hy id it lt ne nl no pl pt ro ru sr st sv ta tr yi
"""
STEMMERS = {code: code for code in _STEMMED.split()} | {"nb": "no", "nn": "no"}

# Latin letters among these languages are mostly English: brands, names and technical terms.
_OTHER_SCRIPTS = """
ab am ar as av ba be bg bn bo ce cu cv dv dz el fa gu he hi hy ii iu ja ka kk km kn ko ks kv ky lo mk ml mn mr
my ne or os pa ps ru sa sd si ta te tg th ti tt ug uk ur yi zh
"""
NOT_IN_LATIN = frozenset(_OTHER_SCRIPTS.split())

# These join an article to its noun: l'avion, dell'arte.
ELIDING = frozenset({"ca", "fr", "it"})
