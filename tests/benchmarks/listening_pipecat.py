"""Pipecat with its default turn-taking (Silero and smart-turn), and the benchmark's stand-ins."""

import asyncio
import time
from contextlib import asynccontextmanager

from loguru import logger
from pipecat.audio.vad.silero import SileroVADAnalyzer
from pipecat.frames import frames
from pipecat.pipeline.pipeline import Pipeline
from pipecat.pipeline.worker import PipelineParams, PipelineWorker
from pipecat.processors.aggregators.llm_context import LLMContext
from pipecat.processors.aggregators.llm_response_universal import (
    LLMContextAggregatorPair,
    LLMUserAggregatorParams,
)
from pipecat.processors.frame_processor import FrameProcessor
from pipecat.services.settings import STTSettings, TTSSettings
from pipecat.services.stt_service import SegmentedSTTService
from pipecat.services.tts_service import TTSService
from pipecat.transports.base_input import BaseInputTransport
from pipecat.transports.base_output import BaseOutputTransport
from pipecat.transports.base_transport import TransportParams
from pipecat.workers.runner import WorkerRunner

from karada_plugins.listen.sound import RATE, to_pcm
from tests.benchmarks import listening_agents as agents


class Input(BaseInputTransport):
    async def start(self, frame):
        await super().start(frame)
        await self.set_transport_ready(frame)
        self.ready.set()


class Recogniser(SegmentedSTTService):
    async def run_stt(self, audio):
        await asyncio.sleep(agents.RECOGNISER_S)
        yield frames.TranscriptionFrame(agents.QUESTION, "user", "")


class Model(FrameProcessor):
    async def process_frame(self, frame, direction):
        await super().process_frame(frame, direction)
        if not isinstance(frame, frames.LLMContextFrame):
            return await self.push_frame(frame, direction)
        await self.push_frame(frames.LLMFullResponseStartFrame())
        async for token in agents.tokens(agents.REPLY):
            await self.push_frame(frames.LLMTextFrame(token))
        return await self.push_frame(frames.LLMFullResponseEndFrame())


class Voice(TTSService):
    pcm = to_pcm(agents.SENTENCE)

    async def run_tts(self, text, context_id):
        await asyncio.sleep(agents.VOICE_S)
        yield frames.TTSAudioRawFrame(self.pcm, RATE, 1, context_id=context_id)


class Loudspeaker(BaseOutputTransport):
    """It has no buffer: a sound starts when it is written, and ends at the interruption."""

    def __init__(self, params):
        super().__init__(params)
        self.sounds, self.silences = [], []

    async def start(self, frame):
        await super().start(frame)
        await self.set_transport_ready(frame)

    async def process_frame(self, frame, direction):
        if isinstance(frame, frames.InterruptionFrame):
            self.silences.append(time.time())
        await super().process_frame(frame, direction)

    async def write_audio_frame(self, frame):
        self.sounds.append(time.time())
        await asyncio.sleep(frame.num_frames / RATE)
        return True


@asynccontextmanager
async def pipecat():
    logger.remove()
    params = TransportParams(audio_in_enabled=True, audio_out_enabled=True)
    source, agent = Input(params), Loudspeaker(params)
    source.ready = asyncio.Event()
    turns = LLMUserAggregatorParams(vad_analyzer=SileroVADAnalyzer())
    history = LLMContextAggregatorPair(LLMContext(), user_params=turns)
    recogniser = Recogniser(settings=STTSettings(model=None, language=None))
    settings = TTSSettings(model=None, voice=None, language=None)
    voice = Voice(push_start_frame=True, push_stop_frames=True, settings=settings)
    stages = [source, recogniser, history.user(), Model(), voice, agent, history.assistant()]
    rates = PipelineParams(audio_in_sample_rate=RATE, audio_out_sample_rate=RATE)
    worker, runner = (
        PipelineWorker(Pipeline(stages), params=rates),
        WorkerRunner(handle_sigint=False),
    )
    await runner.add_workers(worker)
    running = asyncio.create_task(runner.run())
    await source.ready.wait()
    agent.microphone = agents.Microphone(
        lambda pcm: source.push_audio_frame(frames.InputAudioRawFrame(pcm, RATE, 1))
    )
    feeding = asyncio.create_task(agent.microphone.run())
    try:
        yield agent
    finally:
        feeding.cancel()
        await worker.cancel()
        await running
