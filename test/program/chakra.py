# SPDX-License-Identifier: GPL-2.0-only
"""Writes Chakra execution traces, and takes them apart."""

import io
from typing import Dict, Iterator, List, Sequence, Union

COMPUTE, SEND, RECEIVE, COLLECTIVE = 4, 5, 6, 7


def varint(number: int) -> bytes:
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def field(number: int, value: Union[int, bytes]) -> bytes:
    if isinstance(value, int):
        return varint(number << 3) + varint(value)
    return varint(number << 3 | 2) + varint(len(value)) + value


def pack(number: int, attributes: Dict[str, Union[int, str]]) -> bytes:
    return b"".join(
        field(number, field(1, name.encode())
              + (field(9, value) if isinstance(value, int) else field(29, value.encode())))
        for name, value in attributes.items())


def node(number: int, kind: int, needs: Sequence[int] = (), micros: int = 0,
         **attributes: Union[int, str]) -> bytes:
    parts = [field(1, number), field(3, kind), field(7, micros), *(field(5, n) for n in needs)]
    return b"".join(parts) + pack(10, attributes)


def metadata(**attributes: Union[int, str]) -> bytes:
    return field(1, b"0.0.4") + pack(2, attributes)


def trace(*nodes: bytes, head: bytes = metadata()) -> bytes:
    return b"".join(varint(len(record)) + record for record in (head, *nodes))


def all_reduce(number: int, size: int = 4096, needs: Sequence[int] = (),
               **more: Union[int, str]) -> bytes:
    return node(number, COLLECTIVE, needs, 0, comm_type=0, comm_size=size, **more)


def take_varint(stream: io.BytesIO) -> int:
    [byte] = stream.read(1)
    return byte if byte < 128 else byte - 128 | take_varint(stream) << 7


def split(data: bytes) -> Iterator[bytes]:
    """A trace's records."""
    stream = io.BytesIO(data)
    while stream.tell() < len(data):
        yield stream.read(take_varint(stream))


def decode(record: bytes) -> Dict[int, List[Union[int, bytes]]]:
    """The values of each field, if all are varints or have a length."""
    stream = io.BytesIO(record)
    fields: Dict[int, List[Union[int, bytes]]] = {}
    while stream.tell() < len(record):
        number, wire = divmod(take_varint(stream), 8)
        value = take_varint(stream)
        fields.setdefault(number, []).append(stream.read(value) if wire == 2 else value)
    return fields
