"""Binary FBX: a tree of records, each of which says where it ends, so most can be skipped."""

import os
import struct
import zlib
from collections.abc import Iterator
from typing import IO, NamedTuple

from karada_host.library.formats.fbx_scene import FbxScene, check_version, damaged

_VERSION_AT = 23
_FIRST_RECORD_AT = 27
_FOOTER_END = bytes.fromhex("f85a8c6adef5d97eece90ce3758f290b")
_FOOTER_BYTES = 256
_CONNECTION = struct.Struct("<8xqxq")
_STRING_HEAD_BYTES = 5
_MOST_CURVE_BYTES = 4 * 2**20
_MOST_INFLATION = 32
"""Times inflate about threefold. Far more, over a whole file, only wastes the reader's time."""


class _Record(NamedTuple):
    name: bytes
    properties: int
    children: int
    end: int


def read(file: IO[bytes]) -> FbxScene:
    try:
        return _Reader(file).scene()
    except (struct.error, zlib.error):
        raise damaged() from None


class _Reader:
    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._size = file.seek(0, os.SEEK_END)
        (version,) = struct.unpack("<I", self._at(_VERSION_AT, 4))
        check_version(version)
        self._head = struct.Struct("<QQQB" if version >= 7500 else "<IIIB")
        self._may_inflate = _MOST_INFLATION * self._size + _MOST_CURVE_BYTES

    def scene(self) -> FbxScene:
        scene, end = FbxScene(), _FIRST_RECORD_AT
        for section in self._children(_Record(b"", 0, _FIRST_RECORD_AT, self._size)):
            end = section.end
            if section.name == b"Objects":
                for record in self._children(section):
                    self._object(record, scene)
            elif section.name == b"Connections":
                for record in self._children(section):
                    size = min(record.children - record.properties, _CONNECTION.size + 16)
                    data = self._at(record.properties, size)
                    child, parent = _CONNECTION.unpack_from(data)
                    scene.connect(child, parent, data[_CONNECTION.size + _STRING_HEAD_BYTES :])
            elif section.name == b"FBXHeaderExtension":
                self._header(section, scene)
        if _FOOTER_END not in self._at(end, _FOOTER_BYTES):
            raise damaged()
        return scene

    def _header(self, header: _Record, scene: FbxScene) -> None:
        for record in self._children(header):
            for flag in self._children(record) if record.name == b"OtherFlags" else ():
                if flag.name == b"TCDefinition":
                    scene.set_time_base(*struct.unpack("<xi", self._at(flag.properties, 5)))

    def _object(self, record: _Record, scene: FbxScene) -> None:
        if record.name == b"Model":
            scene.add_bone(*self._identity(record))
        elif record.name == b"AnimationStack":
            scene.add_take(*self._identity(record))
        elif record.name == b"AnimationCurve":
            times = next((part for part in self._children(record) if part.name == b"KeyTime"), None)
            if times and (last := self._last_key(times)) is not None:
                scene.add_curve(self._identity(record)[0], last)

    def _identity(self, record: _Record) -> tuple[int, bytes]:
        id_, length = struct.unpack("<xqxI", self._at(record.properties, 14))
        return id_, self._file.read(min(length, 256)).partition(b"\0\1")[0]

    def _last_key(self, times: _Record) -> int | None:
        count, compressed, length = struct.unpack("<xIII", self._at(times.properties, 13))
        start, last = times.properties + 13, (count - 1) * 8
        if count == 0:
            return None
        if start + length > times.end or count * 8 > _MOST_CURVE_BYTES:
            raise damaged()
        data = self._file.read(min(length, _MOST_CURVE_BYTES))
        if compressed:
            self._may_inflate -= count * 8
            if self._may_inflate < 0:
                raise damaged()
            data = zlib.decompressobj().decompress(data, count * 8)
        return int(struct.unpack_from("<q", data, last)[0])

    def _children(self, parent: _Record) -> Iterator[_Record]:
        head, start = self._head, parent.children
        while start < parent.end:
            end, _, property_bytes, name_bytes = head.unpack(self._at(start, head.size))
            if end == 0:
                return
            properties = start + head.size + name_bytes
            if not properties + property_bytes <= end <= parent.end:
                raise damaged()
            yield _Record(self._file.read(name_bytes), properties, properties + property_bytes, end)
            start = end

    def _at(self, offset: int, count: int) -> bytes:
        self._file.seek(offset)
        return self._file.read(count)
