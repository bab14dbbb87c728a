"""What a timeline says about its sentence: whether it asks something, and whether it ends here."""

import re

_TAIL = 40
_ASKS = re.compile(
    r"""(?: [?？﹖؟⸮፧᥅⳺⳻꘏꛷‽⁇⁈⁉❓❔\u037e]
          | [\u0370-\u03ff\u1f00-\u1fff];               # Greek asks with a semicolon
          | (?:[でま]すか|ませんか|したか|ょうか|[吗嗎]|[습입합]니까)(?![,、，])
          | (?:ไหม|มั้ย|หรือเปล่า|หรือไม่)(?:ครับ|คะ)?
        ) [\W_]*\Z""",
    re.VERBOSE,
)
_ASKS_ANYWHERE = re.compile("[¿՞]")
"""Spanish opens a question with a mark, and Armenian puts one on the word in question."""
_GOES_ON = re.compile(r"[,;:、，；：،؛]\s*\Z")


def sentence_marks(text: str, whole: bool) -> dict[str, bool]:
    """`whole` is false if more of the sentence, or of its sound, is known to follow."""
    tail = text[-_TAIL:]
    asks = bool(_ASKS.search(tail))
    return {
        "question": asks or bool(_ASKS_ANYWHERE.search(text)),
        "ends_sentence": whole and (asks or not _GOES_ON.search(tail)),
    }
