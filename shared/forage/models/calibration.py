"""Texts that show how large each of a model's channels typically is. They need variety, not meaning."""

TEXTS = (
    "lamp",
    "blue ceramic teapot",
    "two children flying a kite on a windy beach",
    "how long should lentils soak before cooking?",
    "USB-C cable, 2 m, 100 W (model KX-4471), $12.99",
    "an old man in a straw hat, a wooden boat, fishing nets, a grey sky",
    "black and white photograph of a railway station at night",
    "ein kleines Mädchen füttert Enten am Fluss",
    "chaussures de randonnée imperméables pour femme",
    "старый маяк на скалистом берегу",
    "雨の日の静かな商店街 / 山脚下的小村庄",
    "سوق شعبي مزدحم، पुराना किला, ตลาดน้ำ, ရန်ကုန်မြို့",
    "The council voted on Tuesday to repair the harbour wall, which was damaged in last winter's storms. "
    "Work will begin in March and is expected to cost 4.2 million, a third more than first estimated.",
    "We measured insulin sensitivity in 214 adults before and after twelve weeks of exercise. Fasting "
    "glucose fell in both groups (p < 0.01), but the change in liver fat was not significant. These results "
    "suggest that the benefit is mediated by skeletal muscle. Larger trials should test whether it lasts.",
)
