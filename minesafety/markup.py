"""Users' XML. It needs no Django."""

from typing import NoReturn
from xml.etree import ElementTree

from minesafety.refusal import Refusal


class _NoDefinitions(ElementTree.TreeBuilder):
    def doctype(self, name: str, pubid: str | None, system: str | None) -> NoReturn:
        raise Refusal("Its XML has a <!DOCTYPE>, whose entities could grow without bound. Remove that")


def parse_xml(content: bytes) -> ElementTree.Element:
    parser = ElementTree.XMLParser(target=_NoDefinitions())
    for start in range(0, len(content), 4096):  # expat goes on to the end of what it was fed, refused or not
        parser.feed(content[start : start + 4096])
    return parser.close()
