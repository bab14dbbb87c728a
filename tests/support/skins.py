"""Small real files, to make skins of."""

import json
import struct


def glb(document, data=b""):
    text = json.dumps({"asset": {"version": "2.0"}} | document).encode()
    text += b" " * (-len(text) % 4)
    chunks = struct.pack("<I4s", len(text), b"JSON") + text
    chunks += struct.pack("<I4s", len(data), b"BIN\0") + data
    return struct.pack("<4sII", b"glTF", 2, 12 + len(chunks)) + chunks


def clip(seconds=2.0):
    """A clip that the server takes for `seconds` long. It has nothing to show in a browser."""
    document = {
        "animations": [{"samplers": [{"input": 0, "output": 0}], "channels": []}],
        "accessors": [{"bufferView": 0, "componentType": 5126, "count": 2, "type": "SCALAR"}],
        "bufferViews": [{"buffer": 0, "byteLength": 8}],
        "buffers": [{"byteLength": 8}],
    }
    return glb(document, struct.pack("<2f", 0, seconds))


def model(name="model", data=b""):
    nodes = [{"name": bone} for bone in ("Head", "LeftHand", "RightHand", "LeftFoot", "RightFoot")]
    return glb({"meshes": [{"name": name, "primitives": []}], "nodes": nodes}, data)


def write(folder, files):
    """Fill `folder`. A number is a clip of that length, a dict is JSON, a path is copied."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        if isinstance(content, int | float):
            content = clip(content)
        elif isinstance(content, dict):
            content = json.dumps(content, ensure_ascii=False).encode()
        elif isinstance(content, str):
            content = content.encode()
        elif not isinstance(content, bytes):
            content = content.read_bytes()
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return folder


SECTIONS = {
    "fps": 30,
    "intro": {"start_frame": 0, "end_frame": 15},
    "loop": {"start_frame": 16, "end_frame": 60},
    "outro": {"start_frame": 60, "end_frame": 90},
}
PLAIN = {"think/Think.glb": 2, "write/Write.glb": 2, "talk/Talk.glb": 2, "greet/Greet.glb": 2}


def played(viewer):
    """The file name of each clip that a viewer was told to play since it joined."""
    return [each["animation_state"]["clip"]["name"] for each in viewer.of("vrm_animation")[1:]]
