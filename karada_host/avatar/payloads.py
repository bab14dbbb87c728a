"""The payloads of the messages that tell viewers about a scene."""

from datetime import UTC, datetime
from typing import Any

from pydantic import BaseModel

from karada_host import wire
from karada_host.avatar.messages import Payload
from karada_host.body.clips import Clip
from karada_host.body.ledger import Ledger
from karada_host.body.repertoire import IDLE
from karada_host.body.scene import Scene
from karada_host.library.urls import Urls


class Payloads:
    """The messages that describe one scene at one moment."""

    def __init__(self, avatar: str, scene: Scene, seq: int, now: float, urls: Urls) -> None:
        self._avatar, self._scene, self._now, self._url = avatar, scene, now, urls.public
        self._stamp: dict[str, Any] = {"seq": seq, "server_time": now}

    def animation(self, restore: bool = False) -> Payload:
        """A `wire.VrmAnimation`, written out, since a command waits for it and models are slow."""
        playback, face = self._scene.playback, self._scene.face
        clip, (phase, timing) = playback.clip, self._position()
        url, descriptor = self._url(clip.url), clip.descriptor or {}
        payload = {
            **self._stamp,
            "type": "vrm_animation",
            "file": url,
            "state": playback.state,
            "loop": playback.loop,
            "descriptor": clip.descriptor,
            "animation_id": playback.id,
            "animation_state": {
                "action": playback.state,
                "phase": phase,
                "animation": url,
                "descriptor": clip.descriptor,
                "clip": clip_info(clip),
                "timing": timing,
                "expressions": descriptor.get("expressions", []),
                "blink": descriptor.get("blink", {"auto": True}),
                "eye_movement": descriptor.get("eye_movement", {"auto": True}),
                "emotions": {"dominant": face.dominant, "values": face.values},
                "lipsync": descriptor.get("lipsync", False),
                "priority": playback.priority,
                "source": playback.source,
            },
        }
        if playback.role == "outro":
            payload["play_section"] = "outro"
        if restore:
            payload["restore"] = True
        return payload

    def model(self) -> Payload:
        return self._payload(wire.VrmModel, **dict(self._model_info()))

    def face(self) -> Payload:
        return self._payload(wire.VrmFace, values=self._scene.face.values)

    def expression(self) -> Payload:
        if expression := self._expression_info():
            return self._payload(wire.VrmExpressionSet, **dict(expression))
        return self._payload(wire.VrmExpressionClear)

    def audio(self) -> Payload:
        if (audio := self._scene.audio) is None:
            return self._payload(wire.TtsStop)
        return self._payload(
            wire.TtsPlay,
            url=audio.url and self._url(audio.url),
            text=audio.text,
            audio_duration_s=audio.duration_s,
            offset_s=round(self._now - audio.started_at, 4),
            lipsync=audio.lipsync,
        )

    def skin(self) -> Payload:
        return self._payload(wire.SkinChanged, name=self._scene.look.skin)

    def preload(self, clip: Clip) -> Payload:
        url = self._url(clip.url)
        return self._payload(
            wire.PreloadAnimation, animation=url, descriptor=clip.descriptor, version=clip.version
        )

    def restoration(self) -> list[Payload]:
        """What brings a viewer up to date."""
        messages = [self.animation(restore=True), self.model(), self.face()]
        if self._scene.expression:
            messages.append(self.expression())
        if self._scene.audio:
            messages.append(self.audio())
        return messages

    def summary(self) -> Payload:
        playback = self._scene.playback
        return self._payload(
            wire.AnimationSummary, state=playback.state, animation_file=playback.clip.name
        )

    def state_full(self, session_id: str, accepts: list[str]) -> Payload:
        full = dict(self.full_state())
        return self._payload(wire.StateFull, session_id=session_id, accepts=accepts, **full)

    def full_state(self) -> wire.FullState:
        playback = self._scene.playback
        phase, timing = self._position()
        animation = wire.AnimationInfo(
            file=playback.clip.name,
            url=self._url(playback.clip.url),
            state=playback.state,
            loop=playback.loop,
            descriptor=playback.clip.descriptor,
            animation_id=playback.id,
            phase=phase,
            play_section="outro" if playback.role == "outro" else None,
            clip=clip_info(playback.clip),
            timing=timing,
            **timing,
        )
        return wire.FullState(
            avatar=self._avatar,
            skin=self._scene.look.skin,
            vrm_model=self._model_info(),
            animation=animation,
            face_values=self._scene.face.values,
            expression=self._expression_info(),
            audio=self._audio_info(),
        )

    def contexts(self, ledger: Ledger) -> list[wire.ContextInfo]:
        playback, speaking = self._scene.playback, ledger.speaking
        claims = sorted(ledger.claims, key=lambda c: (c.state != IDLE, c.rank(speaking)))[::-1]
        contexts = []
        for claim in claims:
            showing = claim is claims[0] and claim.state != IDLE and not playback.ending
            if claim.state == IDLE:
                reason = "its turn shows no state"
            elif claim is not claims[0]:
                reason = f"covered by {claims[0].state}"
            else:
                reason = "highest priority" if showing else f"waits for {playback.state} to end"
            left = claim.expires_at and max(0, round(claim.expires_at - self._now, 3))
            contexts.append(
                wire.ContextInfo(
                    context_id=claim.id,
                    state=claim.state,
                    priority=claim.rank(speaking)[0],
                    source=claim.source,
                    showing=showing,
                    reason=reason,
                    expires_in_s=left,
                )
            )
        return contexts

    def _payload(self, message: type[BaseModel], **fields: object) -> Payload:
        return message(**fields, **self._stamp).model_dump(mode="json")

    def _position(self) -> tuple[Any, Any]:
        """The phase, and a `wire.Timing`'s fields."""
        playback = self._scene.playback
        phase, seconds = playback.position(self._now)
        started_at = datetime.fromtimestamp(playback.started_at, UTC)
        return phase, {
            "started_at": started_at.isoformat(timespec="milliseconds").replace("+00:00", "Z"),
            "time_in_clip": round(seconds, 4),
            "current_frame": int(seconds * playback.clip.fps + 1e-4),
        }

    def _model_info(self) -> wire.ModelInfo:
        model = self._scene.model
        return wire.ModelInfo(name=model.name, url=self._url(model.url), hash=model.hash)

    def _expression_info(self) -> wire.ExpressionInfo | None:
        if (expression := self._scene.expression) is None:
            return None
        return wire.ExpressionInfo(name=expression.name, intensity=expression.intensity)

    def _audio_info(self) -> wire.AudioInfo | None:
        if (audio := self._scene.audio) is None or self._now >= audio.until:
            return None
        return wire.AudioInfo(
            url=audio.url and self._url(audio.url),
            audio_duration_s=audio.duration_s,
            offset_s=round(self._now - audio.started_at, 4),
            lipsync_data=audio.lipsync,
        )


def clip_info(clip: Clip) -> Any:
    """A `wire.ClipInfo`'s fields."""
    intro, loop, outro = clip.sections.intro, clip.sections.loop, clip.sections.outro
    return {
        "name": clip.name,
        "duration": clip.duration,
        "fps": clip.fps,
        "version": clip.version,
        "sections": {
            "intro": intro and list(intro),
            "loop": loop and list(loop),
            "outro": outro and list(outro),
        },
    }
