"""Takes every Java file under a folder to srcML and, with --back, to Java again."""

import sys
from pathlib import Path

import srcml_caller


def main(folder: str, back: bool) -> None:
    for path in Path(folder).rglob("*.java"):
        xml = srcml_caller.to_srcml(path.read_text(encoding="utf-8"), srcml_caller.CodeLanguage.java)
        if back and xml is not None:
            srcml_caller.to_code(xml)


main(sys.argv[1], "--back" in sys.argv)
