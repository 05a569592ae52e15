"""Read a file of known constraints, whatever its format."""

from __future__ import annotations

from pathlib import Path

from modelgen.data import files
from modelgen.data.known.cfn import read_cfn
from modelgen.data.known.wcsp import read_wcsp
from modelgen.errors import InputError
from modelgen.ir import modelfile
from modelgen.ir.model import Model
from modelgen.ir.modelfile_check import at, checked

SUFFIXES = (".xml", ".wcsp", ".cfn", ".json")


def read_known(path: Path | str) -> Model:
    """The model in an XCSP 2.1, XCSP3, .wcsp, .cfn or model.json file, which may be compressed."""
    path = Path(path)
    if (suffix := files.suffix(path)) not in SUFFIXES:
        raise InputError(f"{path}: not a model; give a {', '.join(SUFFIXES)} file")
    content = files.read_bytes(path)
    text = "" if suffix == ".xml" else files.decode_unicode(content, str(path))
    if suffix == ".json":
        return modelfile.loads(text, str(path))
    with at(str(path)):
        if suffix == ".xml":
            return checked(_read_xcsp(content))
        return checked(read_wcsp(text) if suffix == ".wcsp" else read_cfn(text))


def _read_xcsp(content: bytes) -> Model:
    from modelgen.data.known.xcsp2 import read_xcsp2
    from modelgen.data.known.xcsp3 import read_xcsp3
    from modelgen.data.known.xml import parse_xml

    root = parse_xml(content)
    if root.tag != "instance":
        raise root.error(f"the root is <{root.tag}>; give an XCSP file, whose root is <instance>")
    second = any(child.tag in ("presentation", "domains") for child in root.members())
    return read_xcsp2(root) if second else read_xcsp3(root)
