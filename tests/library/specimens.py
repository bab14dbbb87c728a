"""Small FBX and BVH files, whose lengths are known."""

import struct
import zlib

TICKS = 46_186_158_000
FOOTER = bytes(16 + 4 + 4 + 120) + bytes.fromhex("f85a8c6adef5d97eece90ce3758f290b")
BONES = ("Hips", "Head", "LeftHand", "RightHand", "LeftFoot", "RightFoot")


def _scene(takes, keys):
    """`takes` maps a name to seconds, or to `None` for a take with no curves."""
    objects = [("Model", [n, f"mixamorig:{b}", "LimbNode"], []) for n, b in enumerate(BONES, 1)]
    links = []
    for number, (name, seconds) in enumerate(takes.items(), 1):
        stack, layer, node, curve = (number * 10**12 + n for n in range(4))
        objects += [
            ("AnimationStack", [stack, name, ""], []),
            ("AnimationLayer", [layer, "", ""], []),
        ]
        links.append(("C", ["OO", layer, stack], []))
        if seconds is not None:
            times = [round(seconds * TICKS * n / (keys - 1)) for n in range(keys)]
            objects.append(("AnimationCurve", [curve, "", ""], [("KeyTime", [times], [])]))
            links += [("C", ["OO", node, layer], []), ("C", ["OP", curve, node, "d|X"], [])]
    return [("Objects", [], objects), ("Connections", [], links)]


def binary_fbx(takes, version=7400, compressed=True, keys=3, repeat=1):
    return _binary(_scene(takes, keys) * repeat, version, compressed)


class Int32(int):
    pass


def _binary(scene, version, compressed):
    head = struct.Struct("<QQQB" if version >= 7500 else "<IIIB")

    def value(each):
        if isinstance(each, Int32):
            return b"I" + struct.pack("<i", each)
        if isinstance(each, float):
            return b"D" + struct.pack("<d", each)
        if isinstance(each, int):
            return b"L" + struct.pack("<q", each)
        if isinstance(each, str):
            return b"S" + struct.pack("<I", len(each.encode())) + each.encode()
        kind, code = (b"f", "f") if isinstance(each[0], float) else (b"l", "q")
        data = struct.pack(f"<{len(each)}{code}", *each)
        data = zlib.compress(data) if compressed else data
        return kind + struct.pack("<III", len(each), compressed, len(data)) + data

    def records(nodes, at):
        out = b""
        for name, values, children in nodes:
            properties = b"".join(map(value, values))
            inner_at = at + len(out) + head.size + len(name) + len(properties)
            inner = records(children, inner_at) if children else b""
            out += head.pack(inner_at + len(inner), len(values), len(properties), len(name))
            out += name.encode() + properties + inner
        return out + bytes(head.size)

    start = b"Kaydara FBX Binary  \0\x1a\0" + struct.pack("<I", version)
    return start + records(scene, len(start)) + FOOTER


def text_fbx(takes, version=7500, keys=3):
    def lines(nodes, indent=""):
        for name, values, children in nodes:
            if name == "KeyTime":
                numbers = ",".join(map(str, values[0]))
                yield f"{indent}KeyTime: *{keys} {{\n{indent}\ta: {numbers}\n{indent}}} "
                continue
            said = ", ".join(f'"{each}"' if isinstance(each, str) else str(each) for each in values)
            if name == "C":
                yield f"{indent};a comment {{\n{indent}C: {said}"
            else:
                yield from (
                    f"{indent}{name}: {said} {{",
                    *lines(children, indent + "\t"),
                    f"{indent}}}",
                )

    header = f"; FBX 7.5.0 project file\nFBXHeaderExtension:  {{\n\tFBXVersion: {version}\n}}\n"
    return (header + "\n".join(lines(_scene(takes, keys)))).encode()


def _skeleton():
    yield from [("Hips", None, 0, 100), ("Spine", "Hips", 0, 20), ("Neck", "Spine", 0, 30)]
    yield from [("Head", "Neck", 0, 10), ("Prop", None, 50, 0)]
    for side, out in (("Left", 1), ("Right", -1)):
        yield from [
            (f"{side}Arm", "Spine", 15 * out, 25),
            (f"{side}ForeArm", f"{side}Arm", 25 * out, 0),
            (f"{side}Hand", f"{side}ForeArm", 25 * out, 0),
            (f"{side}UpLeg", "Hips", 10 * out, -5),
            (f"{side}Leg", f"{side}UpLeg", 0, -45),
            (f"{side}Foot", f"{side}Leg", 0, -45),
        ]


def humanoid_fbx(takes, time_base=None, loose=None, binary=False):
    """An FBX that the viewer reads too. Each take nods the head, but `Prop` turns only a prop.

    The bone `loose` hangs from no limb. `time_base` is the header's TCDefinition.
    """
    ticks = 141_120_000 if time_base == 0 else TICKS
    ids = {name: number for number, (name, *_) in enumerate(_skeleton(), 1)}

    def named(kind, name):
        return f"{name}\0\1{kind}" if binary else f"{kind}::{name}"

    objects, links = [], []
    for name, parent, x, y in _skeleton():
        place = ("P", ["Lcl Translation", "Lcl Translation", "", "A", 1.0 * x, 1.0 * y, 0.0], [])
        identity = [ids[name], named("Model", name), "LimbNode"]
        objects.append(("Model", identity, [("Properties70", [], [place])]))
        links.append(("C", ["OO", ids[name], 0 if name == loose else ids.get(parent, 0)], []))
    for number, (name, seconds) in enumerate(takes.items(), 1):
        stack, layer, node, *curves = range(100 * number, 100 * number + 6)
        keys = [("KeyTime", [[0, seconds * ticks]], []), ("KeyValueFloat", [[0.0, 20.0]], [])]
        objects += [
            ("AnimationStack", [stack, named("AnimStack", name), ""], []),
            ("AnimationLayer", [layer, named("AnimLayer", "base"), ""], []),
            ("AnimationCurveNode", [node, named("AnimCurveNode", "R"), ""], []),
            *(("AnimationCurve", [curve, named("AnimCurve", ""), ""], keys) for curve in curves),
        ]
        links += [("C", ["OO", layer, stack], []), ("C", ["OO", node, layer], [])]
        links.append(("C", ["OP", node, ids.get(name, ids["Head"]), "Lcl Rotation"], []))
        links += [("C", ["OP", c, node, f"d|{a}"], []) for c, a in zip(curves, "XYZ", strict=True)]
    header = [("FBXHeaderVersion", [Int32(1004)], []), ("FBXVersion", [Int32(7700)], [])]
    if time_base is not None:
        header.append(("OtherFlags", [], [("TCDefinition", [Int32(time_base)], [])]))
    scene = [("FBXHeaderExtension", [], header), ("Objects", [], objects)]
    scene.append(("Connections", [], links))
    if binary:
        return _binary(scene, 7700, compressed=False)
    return "\n".join(["; FBX 7.7.0 project file", *_text_lines(scene), ""]).encode()


def _text_lines(nodes, indent=""):
    for name, values, children in nodes:
        if values and isinstance(values[0], list):
            yield f"{indent}{name}: *{len(values[0])} {{"
            yield from (f"{indent}\ta: {','.join(map(str, values[0]))}", f"{indent}}}")
            continue
        parts = (f' "{each}"' if isinstance(each, str) else str(each) for each in values)
        said = ",".join(parts).lstrip()
        if children or name.startswith("Animation"):
            inner = _text_lines(children, indent + "\t")
            yield from (f"{indent}{name}: {said} {{", *inner, f"{indent}}}")
        else:
            yield f"{indent}{name}: {said}"


def bvh(frames=5, frame_time="0.25"):
    return (
        "HIERARCHY\nROOT Hips\n{\n  OFFSET 0 0 0\n  CHANNELS 3 Zrotation Xrotation Yrotation\n"
        "  End Site\n  {\n    OFFSET 0 1 0\n  }\n}\n"
        f"MOTION\nFrames: {frames}\nFrame Time: {frame_time}\n" + "\n".join(["1.5 2.5 3"] * frames)
    ).encode()
