"""Ways to damage a file: blindly, or within its structure, so that it gets past the first check."""

import copy
import io
import json
import re
import zipfile
from xml.etree import ElementTree

import pyarrow as pa
import pyarrow.parquet as pq

NUMBERS = [*"0123", "-1", "007", "1.5", "1,5", "1e999", "nan", "²", "٣", "9" * 400, "9" * 5000]
NUMBERS += map(str, [2 * 10**9, 2**31, 2**32 + 1, 10**12, 2**63 - 1, 2**63, -(2**63)])
WORDS = [*' \t\n\r\f,;|"#%*~{}[]<\0\xa0é', "\r\n", " # ", "->", "source", "weight", "a" * 17]
VALUES = [None, True, False, 0, 1, -1, 1.5, 10**400, float("nan"), "", "1", "false", "\ud800"]
VALUES += [[], [[]], [1, "a"], {}, {"id": {}}, {"data": 1}]
COLUMNS = [
    *([value, value, None] for value in (1, 1.5, "a", True)),
    *([value] * 3 for value in (None, True, b"\xff", "", [1], [], {"a": 1}, float("inf"))),
    *(
        pa.array([0, 1, 2]).cast(type)
        for type in (pa.timestamp("s"), pa.duration("s"), pa.float16(), pa.decimal128(22, 2))
    ),
    pa.array([0, 2**63, 2**64 - 1], pa.uint64()),
    pa.array(["a", "b", "a"]).dictionary_encode(),
]


def in_bytes(data, random):
    """With a number changed, or a few bytes replaced, added or removed."""
    spans = [number.span() for number in re.finditer(rb"\d+", data)]
    if spans and random.random() < 0.5:
        (start, end), new = random.choice(spans), random.choice(NUMBERS).encode()
    else:
        start = random.randint(0, len(data))
        new = random.choice([random.choice(WORDS).encode(), random.randbytes(random.randint(0, 4))])
        end = start + random.choice([len(new), len(new), 0, 5, len(data)])
    return data[:start] + new + data[end:]


def in_lines(data, random):
    """With a line or a field dropped, repeated, moved or replaced."""
    pieces = re.split(random.choice([rb"(?<=\n)", rb"(?<=[\s,;])", rb"([\s,;])"]), data)
    new = random.choice([*pieces, random.choice(NUMBERS + WORDS).encode()])
    _edit(pieces, new, random)
    return b"".join(pieces)


def in_xml(data, random):
    """Well-formed, but with an element or an attribute dropped, repeated, moved or replaced."""
    root = ElementTree.fromstring(data)
    elements = list(root.iter())
    element = random.choice(elements)
    texts = [text for one in elements for text in one.attrib.values()]
    text = random.choice(random.choice([texts or [""], NUMBERS, ["", " ", "x", "XFD1048576"]]))
    match random.randrange(4):
        case 0 if element.attrib:
            del element.attrib[random.choice(list(element.attrib))]
        case 1 if element.attrib:
            element.set(random.choice(list(element.attrib)), text)
        case 2 if len(element):
            _edit(element, copy.deepcopy(random.choice(elements)), random)
        case _:
            element.text = text
    return ElementTree.tostring(root)


def in_json(data, random):
    """Valid JSON, but with a value dropped, repeated, moved or replaced."""
    if not (document := json.loads(data)):
        return data
    containers = [document]
    values = []
    for container in containers:
        children = list(container.values() if isinstance(container, dict) else container)
        values += children
        containers += [child for child in children if child and isinstance(child, dict | list)]
    container = random.choice(containers)
    new = copy.deepcopy(random.choice(random.choice([values, VALUES])))
    if isinstance(container, list):
        _edit(container, new, random)
    elif random.random() < 0.3:
        del container[random.choice(list(container))]
    else:
        container[random.choice(list(container))] = new
    return json.dumps(document).encode()


def in_archive(data, random):
    """A whole zip file, such as a workbook, one of whose members is damaged."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    sheets = [name for name in members if re.search("sheet|workbook.xml$|Strings", name)]
    name = random.choice(sheets or list(members))
    members[name] = (in_xml if sheets else in_bytes)(members[name], random)
    return zipped(members)


def in_parquet(data, random):
    """A whole Parquet file, with an odd column, no rows, or damage to pandas' notes."""
    table = pq.read_table(pa.BufferReader(data), use_threads=False)
    at = random.randrange(table.num_columns)
    match random.randrange(8):
        case 0:
            table = table.slice(0, 0) if random.random() < 0.5 else table.remove_column(at)
        case 1:
            table = table.append_column(table.field(at), table[at])
        case 2 | 3 if notes := table.schema.metadata:
            table = table.replace_schema_metadata({"pandas": in_json(notes[b"pandas"], random)})
        case _:
            column = pa.array(random.choice(COLUMNS))[: len(table)]
            table = table.set_column(at, table.column_names[at], column)
    return written(lambda file: pq.write_table(table, file))


def damaged(data, within_structure, random):
    """The data after up to three changes, which are all blind or all `within_structure`."""
    change = random.choice([in_bytes, within_structure])
    for _ in range(1 if change is in_parquet else random.randint(1, 3)):
        data = change(data, random)
    return data


def written(write):
    write(buffer := io.BytesIO())
    return buffer.getvalue()


def zipped(members):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return buffer.getvalue()


def _edit(items, new, random):
    """Drop or replace one of the items, or insert `new` among them."""
    at = random.randrange(len(items))
    items[at : at + random.randint(0, 1)] = [new] * random.randint(0, 1)
