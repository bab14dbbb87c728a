"""Real Pipecat pipelines, with stand-ins for the services, against the installed server."""

import asyncio
from contextlib import asynccontextmanager

import pytest
from pipecat.frames import frames
from pipecat.pipeline.pipeline import Pipeline
from pipecat.pipeline.worker import PipelineWorker
from pipecat.processors.aggregators.llm_context import LLMContext
from pipecat.processors.aggregators.llm_response_universal import (
    LLMContextAggregatorPair,
    LLMUserAggregatorParams,
)
from pipecat.processors.frame_processor import FrameProcessor
from pipecat.services.settings import TTSSettings
from pipecat.services.tts_service import TTSService
from pipecat.transports.base_input import BaseInputTransport
from pipecat.transports.base_output import BaseOutputTransport
from pipecat.transports.base_transport import TransportParams
from pipecat.turns.user_stop import SpeechTimeoutUserTurnStopStrategy
from pipecat.turns.user_turn_strategies import UserTurnStrategies
from pipecat.workers.runner import WorkerRunner

from karada_host.client import AsyncClient
from karada_host.testing import until
from karada_plugins.agents.pipecat import KaradaAvatar
from tests.plugins.voice_agents.support import (
    RATE,
    REPLIES,
    SECONDS_A_WORD,
    SHORT,
    documented,
    voice,
)

pytestmark = pytest.mark.slow


class Recogniser(FrameProcessor):
    """The test queues its transcripts. It notes what the output tells the rest of the pipeline."""

    def __init__(self):
        super().__init__()
        self.bot_speaks = []

    async def process_frame(self, frame, direction):
        await super().process_frame(frame, direction)
        if isinstance(frame, frames.BotStartedSpeakingFrame | frames.BotStoppedSpeakingFrame):
            self.bot_speaks.append(isinstance(frame, frames.BotStartedSpeakingFrame))
        await self.push_frame(frame, direction)


class Model(FrameProcessor):
    def __init__(self):
        super().__init__()
        self.may_answer = asyncio.Event()
        self.may_answer.set()

    async def process_frame(self, frame, direction):
        await super().process_frame(frame, direction)
        if not isinstance(frame, frames.LLMContextFrame):
            return await self.push_frame(frame, direction)
        await self.push_frame(frames.LLMFullResponseStartFrame())
        await self.may_answer.wait()
        for word in REPLIES[frame.context.messages[-1]["content"]].split():
            await self.push_frame(frames.LLMTextFrame(f"{word} "))
        return await self.push_frame(frames.LLMFullResponseEndFrame())


class Voice(TTSService):
    def __init__(self, times_words):
        super().__init__(
            push_start_frame=True,
            push_stop_frames=True,
            push_text_frames=not times_words,
            settings=TTSSettings(model=None, voice=None, language=None),
        )
        self._times_words, self._words = times_words, 0

    async def run_tts(self, text, context_id):
        if self._times_words:
            words = list(enumerate(text.split(), self._words))
            self._words += len(words)
            times = [(word, number * SECONDS_A_WORD) for number, word in words]
            await self.add_word_timestamps(times, context_id)
        yield frames.TTSAudioRawFrame(voice(text), RATE, 1, context_id=context_id)


class Loudspeaker(BaseOutputTransport):
    played = 0

    async def start(self, frame):
        await self.set_transport_ready(frame)

    async def write_audio_frame(self, frame):
        self.played += len(frame.audio)
        await asyncio.sleep(frame.num_frames / RATE)
        return True


class Agent:
    """The docs' pipeline, with stand-ins."""

    def __init__(self, sound, times_words):
        params = TransportParams(audio_out_enabled=True, audio_out_end_silence_secs=0)
        self.loudspeaker, self.context = Loudspeaker(params), LLMContext()
        self.input, self.output = lambda: BaseInputTransport(params), lambda: self.loudspeaker
        self.stt, self.llm = Recogniser(), Model()
        stop = [SpeechTimeoutUserTurnStopStrategy(user_speech_timeout=0.05)]
        turns = LLMUserAggregatorParams(user_turn_strategies=UserTurnStrategies(stop=stop))
        names = {
            "transport": self,
            "stt": self.stt,
            "llm": self.llm,
            "tts": Voice(times_words),
            "aggregators": LLMContextAggregatorPair(self.context, user_params=turns),
        }
        code = documented("pipecat")
        exec(code if sound else code.replace("KaradaAvatar()", "KaradaAvatar(sound=False)"), names)
        self.worker = PipelineWorker(names["pipeline"])

    @property
    def replies(self):
        return [each["content"] for each in self.context.messages if each["role"] == "assistant"]

    @asynccontextmanager
    async def hearing(self, text):
        await self.worker.queue_frame(frames.VADUserStartedSpeakingFrame())
        yield
        await self.worker.queue_frame(frames.TranscriptionFrame(text, "user", "", finalized=True))
        await self.worker.queue_frame(frames.VADUserStoppedSpeakingFrame())

    async def hear(self, text):
        async with self.hearing(text):
            pass


@asynccontextmanager
async def running(sound=True, times_words=False):
    agent, runner = Agent(sound, times_words), WorkerRunner(handle_sigint=False)
    await runner.add_workers(agent.worker)
    task = asyncio.create_task(runner.run())
    try:
        yield agent
    finally:
        await agent.worker.cancel()
        await task


@pytest.mark.parametrize("sound", [True, False])
async def test_a_conversation_shows_and_is_played_in_one_place(screen, sound):
    async with running(sound) as agent:
        agent.llm.may_answer.clear()
        async with agent.hearing("What time is it?"):
            await until(lambda: screen.states[-1] == "listen")
        await until(lambda: screen.states[-1] == "think")
        agent.llm.may_answer.set()
        await until(lambda: agent.replies and screen.states[-1] == "idle")
    assert agent.replies == [SHORT]
    assert list(dict.fromkeys(screen.states)) == ["idle", "listen", "think", "talk"]
    assert screen.states[-2:] == ["talk", "idle"]
    assert agent.stt.bot_speaks == [True, False]
    assert screen.captions == ["Hello there.", "It is noon."]
    assert screen.audible == sound
    assert agent.loudspeaker.played == (0 if sound else len(voice(SHORT)))


@pytest.mark.parametrize("sound", [True, False])
async def test_the_user_cuts_in_and_the_context_keeps_what_was_played(screen, sound):
    async with running(sound) as agent:
        await agent.hear("Tell me a story.")
        await until(lambda: len(screen.captions) == 2)
        await asyncio.sleep(1)  # well into the second sentence, which lasts half a minute
        async with agent.hearing("Stop."):
            await until(lambda: screen.of("tts-stop") and screen.states[-1] == "listen")
        await until(lambda: len(agent.replies) == 2)
    assert agent.replies == ["Here is a story.", "All right."]


async def test_a_voice_that_times_its_words_is_cut_at_a_word_by_karadas_stop(screen):
    async with running(times_words=True) as agent:
        await agent.hear("Tell me a story.")
        await until(lambda: agent.stt.bot_speaks)
        await asyncio.sleep(1.5)
        assert await AsyncClient(timeout=30).interrupt()
        await until(lambda: agent.replies and agent.stt.bot_speaks == [True, False])
    assert agent.replies[0].startswith("Here is a story. Once")
    assert "for ever" not in agent.replies[0]


async def test_a_timed_word_that_comes_before_its_sound_waits_for_it(screen):
    queued = AsyncClient(timeout=30)
    await queued.say("Somebody else has much to say first. " * 20)
    async with running(times_words=True) as agent:
        await agent.hear("What time is it?")
        await asyncio.sleep(2)  # longer than the reply would last
        await queued.interrupt()
        await agent.worker.stop_when_done()
        await until(agent.worker.has_finished)
    assert agent.replies == []


async def test_the_end_of_the_pipeline_waits_for_the_goodbye(screen):
    worker = PipelineWorker(Pipeline([Voice(False), KaradaAvatar()]))
    await worker.queue_frames([frames.TTSSpeakFrame("Goodbye for now."), frames.EndFrame()])
    runner = WorkerRunner(handle_sigint=False)
    await runner.add_workers(worker)
    await runner.run()
    await until(lambda: screen.states[-2:] == ["talk", "idle"])
    assert screen.captions == ["Goodbye for now."]
    assert not screen.of("tts-stop")


@pytest.mark.usefixtures("no_server")
@pytest.mark.parametrize("sound", [True, False])
async def test_the_agent_goes_on_without_karada(sound, caplog):
    async with running(sound) as agent:
        await agent.hear("What time is it?")
        await until(lambda: "no answer from Karada" in caplog.text)
        await until(lambda: agent.context.messages)
        await agent.worker.stop_when_done()
        await until(agent.worker.has_finished)
    assert agent.replies == ([] if sound else [SHORT])
