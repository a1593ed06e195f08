"""Checks the manual against the product.

check.py c BUILD_FOLDER    runs the C and C++ examples, and checks the links and the reference's list of functions
check.py python            runs the Python examples

An example that is followed by a text block must print exactly that. One in C that has no main is main's body.
"""

import re
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
WARNINGS = ["-Wall", "-Wextra", "-Wpedantic", "-Werror"]


def examples(language):
    pattern = rf"^```{language}\n(.*?)^```\n(?:\n```text\n(.*?)^```)?"
    return [(page, *found) for page in PAGES for found in re.findall(pattern, page.read_text(), re.M | re.S)]


def c_command(code, folder, build, language):
    if language == "c" and "int main(" not in code:
        code = f"#include <dnnb/dnnb.h>\n#include <stdio.h>\nint main(void)\n{{\n{code}}}\n"
    source, program = folder / f"example.{language}", folder / "example"
    source.write_text(code)
    uses_mpi = "dnnb/mpi.h" in code
    libraries = [build / "src/mpi/libdnnb_mpi.so"] * uses_mpi + [build / "src/libdnnb.so"]
    flags = [f"-I{ROOT}/include", f"-I{ROOT}/.deps/dlpack/include", *[f"-Wl,-rpath,{x.parent}" for x in libraries]]
    compiler = ["c++", "-std=c++11"] if language == "cpp" else ["mpicc" if uses_mpi else "cc", "-std=c11"]
    subprocess.run([*compiler, *WARNINGS, *flags, source, *libraries, "-o", program], check=True)
    return [ROOT / "scripts/mpi-local", "2", program] if uses_mpi else [program]


def wrong_examples(language, command_for):
    assert examples(language)
    for page, code, expected in examples(language):
        with tempfile.TemporaryDirectory() as folder:
            done = subprocess.run(command_for(code, Path(folder)), cwd=folder, stdout=subprocess.PIPE, text=True)
        if done.returncode or (expected and done.stdout != expected):
            yield f"{page.name}: an example exits with {done.returncode}, and prints:\n{done.stdout}"


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def broken_links():
    for page in PAGES:
        prose = re.sub(r"^```.*?^```", "", page.read_text(), flags=re.M | re.S)
        for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", prose):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                yield f"{page.name}: a link to {path}#{anchor} leads nowhere"


def faults_of_reference():
    rows = re.findall(r"^\| (`dnnb_.*?) \|.*\[(\w+\.h)\]", (ROOT / "docs/reference.md").read_text(), re.M)
    listed = {(name, header) for names, header in rows for name in re.findall(r"\w+", names)}
    declared = {
        (name, header.name)
        for header in ROOT.glob("include/dnnb/*.h")
        for name in re.findall(r"^(?:DNNB_API|static inline)[\w\s*]*?(dnnb_\w+)\(", header.read_text(), re.M)
    }
    yield from (f"reference.md lacks {name} of {header}" for name, header in sorted(declared - listed))
    yield from (f"reference.md lists {name}, which {header} lacks" for name, header in sorted(listed - declared))


if sys.argv[1] == "c":
    build = Path(sys.argv[2]).resolve()
    faults = [*broken_links(), *faults_of_reference()]
    for language in "c", "cpp":
        faults += wrong_examples(language, partial(c_command, build=build, language=language))
else:
    faults = list(wrong_examples("python", lambda code, _: [sys.executable, "-c", code]))
sys.exit("\n".join(faults) or None)
