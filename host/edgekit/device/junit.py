"""A hardware-in-the-loop report as JUnit XML, which CI services display."""

from pathlib import Path
from xml.etree import ElementTree

from edgekit import files
from edgekit.device.hil import Report


def write_junit(path: Path, report: Report, error: str | None = None) -> None:
    """A test case per utterance, and one for the `error` that cut the run short, if any did."""
    suite = ElementTree.Element(
        "testsuite",
        name=_printable(f"edgekit hil on {report.board}"),
        tests=str(len(report.cases) + bool(error)),
        failures=str(sum(bool(case.mismatches) for case in report.cases)),
        errors=str(int(bool(error))),
    )
    classname = _printable(report.board)
    for case in report.cases:
        test = ElementTree.SubElement(
            suite, "testcase", classname=classname, name=_printable(case.file), time=f"{case.seconds:.3f}"
        )
        if case.mismatches:
            lines = [_printable(str(mismatch)) for mismatch in case.mismatches]
            ElementTree.SubElement(test, "failure", message=lines[0]).text = "\n".join(lines)
    if error:
        test = ElementTree.SubElement(suite, "testcase", classname=classname, name="the run")
        ElementTree.SubElement(test, "error", message=_printable(error))
    suite.insert(0, ElementTree.Comment(f"{files.SIGNATURE}: junit"))
    files.write_file(path, ElementTree.tostring(suite, "utf-8", xml_declaration=True))


def _printable(text: str) -> str:
    """XML cannot hold control characters, even escaped, and a file's name can."""
    return "".join(letter if letter.isprintable() else "\N{REPLACEMENT CHARACTER}" for letter in text)
