"""Protobuf message classes from a short table, with no .proto file to compile, and their text."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory, text_format

from engine.errors import InputError
from engine.files import read_text

MAX_MESSAGE_BYTES = 16 * 2**20


def message_classes(messages: Mapping[str, str], enums: Mapping[str, str] = {}) -> list[Any]:
    """A class for each message. Fields are "name type", and * marks a repeated one.

    A field of a binary format starts with its number. Any other is numbered by its place.
    """
    kinds = descriptor_pb2.FieldDescriptorProto
    file = descriptor_pb2.FileDescriptorProto(name="messages.proto")
    for name, values in enums.items():
        enum = file.enum_type.add(name=name)
        for number, value in enumerate(values.split()):
            enum.value.add(name=value, number=number)
    for message_name, fields in messages.items():
        message = file.message_type.add(name=message_name)
        for place, (*given, name, stated) in enumerate(map(str.split, fields.split(",")), 1):
            kind = stated.removesuffix("*")
            label = kinds.LABEL_OPTIONAL if kind == stated else kinds.LABEL_REPEATED
            number = int(given[0]) if given else place
            field = message.field.add(name=name, number=number, label=label)
            if kind in messages or kind in enums:
                field.type = kinds.TYPE_ENUM if kind in enums else kinds.TYPE_MESSAGE
                field.type_name = f".{kind}"
            else:
                field.type = getattr(kinds, f"TYPE_{kind.upper()}")
                field.options.packed = stated in ("int64*", "float*", "double*")
    pool = descriptor_pool.DescriptorPool()
    pool.Add(file)
    return [message_factory.GetMessageClass(pool.FindMessageTypeByName(name)) for name in messages]


def read_text_message(path: Path, message_class: Any) -> Any:
    try:
        return text_format.Parse(read_text(path, MAX_MESSAGE_BYTES), message_class())
    except text_format.ParseError as error:
        reason = re.sub(r"^\d+:\d+ : ('.*': )?", "", str(error))
        raise InputError(f"it cannot be read: {reason[:200]}", path, error.GetLine()) from None
