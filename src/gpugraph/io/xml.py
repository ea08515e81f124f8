"""What GraphML and GEXF need of an XML document."""

from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from gpugraph.io.attributed import Attributes
from gpugraph.io.reading import Reading
from gpugraph.io.text import as_utf8
from gpugraph.runtime.libraries import failing_as


def root_and_graph(data: bytes, reading: Reading, format: str) -> tuple[Element, Element]:
    """The document, without the namespaces of its tags, and the graph in it."""
    # Unless an encoding is given, the XML declares its own.
    text = as_utf8(data, reading.encoding).decode() if reading.encoding else data
    with failing_as(f"it is not valid {format}"):
        root = ElementTree.fromstring(text)
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
    graphs = root.findall("graph")
    if not graphs:
        raise ValueError(f"it is not valid {format}: it holds no graph")
    if len(graphs) > 1:
        reading.doubts.append(
            f"it holds {len(graphs)} graphs, and only the first was read; save each in its own file"
        )
    return root, graphs[0]


def required(element: Element, name: str) -> str:
    if (value := element.get(name)) is None:
        raise ValueError(f"one of its <{element.tag}> elements has no {name}")
    return value


def typed(text: str | None, type: str | None) -> object:
    """A value as it is written, but a boolean as Python's; None if it is blank."""
    text = (text or "").strip()
    if type == "boolean":
        return {"true": True, "1": True, "false": False, "0": False}.get(text.lower(), text or None)
    return text or None


def without_blanks(attributes: Attributes) -> Attributes:
    return {name: value for name, value in attributes.items() if value is not None}
