"""What GraphML and GEXF need of an XML document."""

from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from gpugraph.io.attributed import TRUTHS, Attributes
from gpugraph.io.reading import Reading
from gpugraph.io.text import as_utf8
from gpugraph.runtime.libraries import failing_as

_IS_DIRECTED = {"directed": True, "undirected": False, "mutual": False}


def root_and_graph(data: bytes, reading: Reading, format: str) -> tuple[Element, Element]:
    """The document, without its tags' namespaces or any later graphs, and the graph in it."""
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
        root[:] = [one for one in root if one.tag != "graph" or one is graphs[0]]
    return root, graphs[0]


def count_edges(root: Element) -> int:
    """How many edges the document has, in any place and with tags in any letter case."""
    return sum(one.tag.lower() == "edge" and "source" in one.attrib for one in root.iter())


def says_directed(element: Element, name: str, otherwise: bool) -> bool:
    """Whether this attribute gives "directed" as the type of an edge, if it gives any."""
    if not (word := element.get(name, "").strip()):
        return otherwise
    if word.lower() not in _IS_DIRECTED:
        raise ValueError(
            f"one of its <{element.tag}> elements has {name}={word!r}, which must be 'directed' or "
            "'undirected'"
        )
    return _IS_DIRECTED[word.lower()]


def required(element: Element, name: str) -> str:
    if (value := element.get(name)) is None:
        raise ValueError(f"one of its <{element.tag}> elements has no {name}")
    return value


def typed(text: str | None, type: str | None) -> object:
    """A value as it is written, but a boolean as Python's; None if it is blank."""
    text = (text or "").strip()
    if type == "boolean":
        return TRUTHS.get(text.lower(), text or None)
    return text or None


def without_blanks(attributes: Attributes) -> Attributes:
    return {name: value for name, value in attributes.items() if value is not None}
