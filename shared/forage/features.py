"""The names of what is measured of each text at indexing."""

UNDERSTANDABILITY, VALENCE = MAIN_FEATURES = ("understandability", "valence")

FEATURES = (
    UNDERSTANDABILITY,
    "flesch_kincaid",
    "entropy",
    "coherence",
    "word_rarity",
    VALENCE,
    "emotion_keywords",
    "lexical_affinity",
)
