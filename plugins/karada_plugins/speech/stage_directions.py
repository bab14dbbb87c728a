"""Telling `*waves*`, which is acted, from `*Paris*`, which is emphasis. In doubt, it is spoken."""

import re

_VERBS = """
    adjusts applauds beams bites blinks blows blushes bounces bows brightens chuckles claps clears
    coughs covers cracks cries crosses curtsies dances exhales facepalms fidgets flips frowns gasps
    gazes gestures giggles gives glances glares grabs grins groans growls gulps hides holds hugs
    hums inhales jumps laughs leans looks mumbles mutters narrows nods nuzzles pats pauses peeks
    perks points pokes ponders pouts pulls purrs puts raises reaches rolls rubs salutes scoffs
    scratches shakes shivers shrugs sighs sips sits smiles smirks snaps sneezes snickers sniffles
    snorts sobs spins squeals squints stands stares steps stretches strokes takes taps thinks tilts
    tucks turns twirls wags walks waves whispers whistles wiggles winces winks wipes yawns
"""
_ACTS = """
    ahem blush blushing chuckle chuckling cough facepalm gasp giggle giggling grin grinning groan
    gulp hug laugh laughing nod nodding pout shrug sigh sighing smile smiling smirk sniff wave
    waving wink winking yawn
    笑 微笑 苦笑 挥手 揮手 点头 點頭 叹气 嘆氣 眨眼 脸红 臉紅 ため息 手を振る うなずく 웃음 한숨
    sonríe ríe suspira sourit rit soupire lächelt lacht seufzt winkt sorri sorride
    улыбается смеётся смеется вздыхает кивает машет
"""
_ACTIONS = frozenset((_VERBS + _ACTS).split())
_GREETING = re.compile(r"\b(?:hello|hi|hey|oh|ah|aw|well|yes|okay|thanks|bye)\Z", re.IGNORECASE)


def is_stage_direction(before: str, starred: str, after: str) -> bool:
    """Whether the starred words name a gesture, and the sentence around them has no need of it."""
    words = re.findall(r"\w+", starred)[:3]
    if len(words) > 1 and words[0].endswith("ly"):  # *softly sighs*
        del words[0]
    if not words or words[0].lower() not in _ACTIONS:
        return False
    if len(words) > 1 and words[0].istitle() and words[1].istitle():  # a title
        return False
    follows_on = after[:1].isalnum() and not after[:1].isupper()
    punctuated = after[:1] in tuple(".,;:!?(。，、！？")
    if _GREETING.search(before):
        return True
    if before[-1:].isalnum():  # "I love *waves*." and "The *waves* are high"
        return before.isascii() and len(words) > 1 and not follows_on and not punctuated
    if before.endswith((":", "：")) or words[0].istitle():  # "A: *waves*." and "*Waves* are high"
        return not follows_on and not punctuated
    return True
