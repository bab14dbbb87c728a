import pytest

from karada_host import KaradaError
from karada_plugins.voices import espeak as plugin
from tests.support.voices import Probe, need_espeak, samples_of


@pytest.fixture
def espeak(karada):
    need_espeak()

    async def start(**settings):
        await karada("espeak", probe := Probe(), plugins={"espeak": settings})
        return probe.voice("espeak")

    return start


async def test_phonemes_and_words_come_with_their_times(espeak):
    recording = await (await espeak()).speak("Café, moon.", None)
    samples, rate = samples_of(recording.audio)
    moon = [each for each in recording.phonemes if each.start_s >= recording.words[6]]
    assert [each.symbol for each in moon] == ["m", "uː", "n"]
    assert abs(samples[int(moon[1].start_s * rate) : int(moon[1].end_s * rate)]).max() > 0.1
    assert abs(samples[int((moon[0].start_s - 0.06) * rate) :][:500]).max() < 0.01


@pytest.mark.parametrize(
    ("text", "variant", "sounds"),
    [("नमस्ते", "hi", "eː"), ("schön", "de+f3", "øː"), ("vu", "fr-fr+m3", "y"), ("-v x", None, "v")],
)
async def test_a_variant_is_a_language_and_text_is_only_text(espeak, text, variant, sounds):
    recording = await (await espeak()).speak(text, variant)
    assert sounds in [each.symbol for each in recording.phonemes]


async def test_speed_changes_the_length(espeak):
    slow, fast = [await (await espeak(speed=s)).speak("One two three", None) for s in (0.5, 2)]
    assert len(slow.audio) > 2.5 * len(fast.audio)


@pytest.mark.parametrize("variant", ["zzz", "../lang/gmw/de"])
async def test_an_unknown_voice_is_named(espeak, variant):
    with pytest.raises(KaradaError, match=f"no voice '{variant}'"):
        await (await espeak()).speak("Hi", variant)


async def test_without_the_program_it_says_what_to_install(espeak, monkeypatch):
    monkeypatch.setenv("PATH", "")
    monkeypatch.setattr(plugin, "find_library", lambda name: None)
    with pytest.raises(KaradaError, match="install your system's package espeak-ng"):
        await (await espeak()).speak("Hi", None)


async def test_it_knows_its_language_where_the_name_tells(espeak):
    voice = await espeak()
    languages = [voice.language(each) for each in (None, "ja", "cmn+f3", "Japanese")]
    assert languages == ["en", "ja", "cmn", None]
