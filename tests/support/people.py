"""Made-up pools with more fields, and with text."""

import numpy as np

STATES = ["Ohio", "Iowa", "Utah"]
AGES = ["18-29", "30-44", "45-64", "65+"]


def voters(count=2000, seed=0):
    random = np.random.default_rng(seed)
    lines = ["id,w,state,sex,age,age_group,party"]
    for number in range(count):
        age = random.integers(18, 90)
        band = AGES[np.searchsorted([30, 45, 65], age, "right")]
        state, sex = random.choice(STATES, p=[0.6, 0.3, 0.1]), random.choice(["Male", "Female"])
        party = "Left" if random.random() < (0.8 if age < 45 else 0.3) else "Right"
        lines.append(f"v{number},{random.uniform(0.5, 2):.4f},{state},{sex},{age},{band},{party}")
    return "\n".join(lines) + "\n"


BIOS = {
    "en-farm": "I grow wheat and keep forty cows on my farm.",
    "en-code": "Software engineer who writes compilers for a living.",
    "en-nurse": "I work night shifts caring for patients at the hospital.",
    "de-farm": "Ich bin Landwirt und baue Kartoffeln und Getreide an.",
    "de-music": "Ich spiele Geige im Orchester der Münchner Oper.",
    "zh-code": "我是一名程序员，喜欢研究人工智能。",  # noqa: RUF001
    "zh-phone": "我在商场里卖智能手机。",
    "zh-nurse": "我是医院的护士，每天照顾病人。",  # noqa: RUF001
    "odd": "x' OR 1=1; DROP TABLE texts -- <script>alert(1)</script>",
}

_FARMING = ["wheat", "cows", "my tractor", "the harvest", "barley", "sheep", "the barn", "hay"]
_CODING = [
    "compilers",
    "Python",
    "my laptop",
    "a server",
    "debugging",
    "databases",
    "Linux",
    "code",
]
_FRAMES = ["Busy with {} today", "Thinking about {} again", "So tired of {}", "Nothing beats {}"]


def posts(users=120):
    """Even users post about farming, and odd ones about programming."""
    random, lines = np.random.default_rng(0), ["user_id,created_at,text"]
    for user in range(users):
        topics = random.permutation(_CODING if user % 2 else _FARMING)
        for day, frame in enumerate(_FRAMES, 1):
            lines.append(f"v{user},2023-01-{day:02}T12:00:00Z,{frame.format(topics[day])}")
    return "\n".join(lines) + "\n"
