"""Write api.md from the docstrings. Run `python docs/make_api.py` after changing one."""

import ast
import inspect
import re
import textwrap
from pathlib import Path
from pkgutil import resolve_name

import facesketch as fs
from facesketch import errors, research

PAGE = Path(__file__).with_name("api.md")
INTRODUCTION = """\
<!-- Generated from the docstrings by make_api.py. Edit those, and run it again. -->

# API reference

`fs` is `import facesketch as fs`, and `research` and `errors` are its modules
`facesketch.research` and `facesketch.errors`. A class with no prefix is one that a call returns.
Whatever is not on this page is internal, and may change in any release.

An image is a path, a file's bytes, a Pillow image or an array (`ImageLike`). Where a face is
wanted, the result of `fs.align` will do too (`FaceLike`). The frame is the papers' aligned image of
200×250 pixels, with the eyes at (75, 125) and (125, 125). [Research](research.md) has examples.
"""

# An entry is a public name, or the module and name of a class that is only ever returned.
SECTIONS = {
    "Drawing": """
        fs.Style style.picture:Settings portrait.sheet:Sheet fs.align faces.face:Face
    """,
    "Synthesis methods": """
        fs.Guided fs.MRF fs.MWF fs.LLE fs.Eigen fs.Layer research.PatchSolution
    """,
    "Parts for a new method": """
        research.Method research.Exemplars research.PatchIndex research.Candidates
        research.Solution research.Grid research.Overlaps research.Stack research.residual_gram
        research.squared_distances
    """,
    "Vectors and matchers": """
        fs.embed fs.score_matrix fs.appearance_vector research.Matcher fs.fit_matcher
        fs.with_recogniser fs.load_matcher
    """,
    "Classifiers": """
        research.Classifier research.PCA research.Bayes research.Fisherface research.NullSpaceLDA
        research.DualSpaceLDA research.RandomSamplingLDA research.KernelDiscriminant
        research.fit_on_pairs research.NotFittedError
    """,
    "Evaluation": """
        fs.compare fs.evaluate evaluation.report:Report evaluation.datasets:Pairs
        research.pair_folders faces.pairing:Pairing fs.Cluster
    """,
    "Galleries": """
        fs.Gallery fs.Metadata gallery.enrolment:Enrolment gallery.results:SearchResult
        gallery.results:Candidate gallery.results:Query gallery.results:FilterCount
        gallery.results:MissRates gallery.people:Person gallery.people:Booking
        gallery.people:Photo gallery.removal:Removal gallery.removal:Related
        gallery.erasure:Receipt gallery.history:Event inputs.listing:PassedOver
    """,
    "Cases": """
        fs.Cases cases.case:Case cases.catalogue:CaseSummary cases.catalogue:LogEntry
        cases.sketches:Sketch cases.sketches:Version cases.sittings:Sitting
        cases.sittings:Progress cases.reviews:Subject cases.reviews:Listing cases.reviews:Review
        gallery.findings:Lead
    """,
    "Errors": "fs.FacesketchError "
    + " ".join(
        f"errors.{name}"
        for name, kind in vars(errors).items()
        if isinstance(kind, type) and fs.FacesketchError in kind.__mro__[1:]
    ),
}
# Of these classes, only the members that are named are public. Of the others, all are.
ONLY = {
    "Style": "train load builtin sketch photo sheet solve matcher fit_search subset without save",
    "Sheet": "image encode save remarks size",
    "Face": "image eyes name is_sketch frame_landmarks as_photo as_sketch",
    "Guided": "layers candidates iterations texture",
    "Eigen": "energy",
    "Method": "stitch solve",
    "Matcher": "embed as_query identity save",
    "Classifier": "fit transform fit_transform embed predict score get_params set_params",
    "Cluster": "__init__",
    "Pairs": "name names photos sketches realigned pick style",
    "Report": "title notes missing skipped version fingerprint rows faces",
}
# These serve the front ends or other parts of the library, and are left out wherever they occur.
INTERNAL = """
    Cases.parts Enrolment.add Exemplars.__init__ Gallery.rank Metadata.match MissRates.from_json
    MWF.programme MWF.solve MRF.solve LLE.solve PatchIndex.__init__ PatchSolution.__init__
    Style.__init__ Case.__init__ Sitting.__init__
"""
_WIDTH = 100
_MODULES = {"fs": fs, "research": research, "errors": errors}


def resolve(entry):
    if ":" in entry:
        return resolve_name(f"facesketch.{entry}")
    module, name = entry.split(".")
    return getattr(_MODULES[module], name)


def prose(node):
    """A docstring as Markdown. Each line of the form `name: text` starts an item of a list."""
    text = re.sub(r"\n +", " ", ast.get_docstring(node) or "")
    return re.sub(r"^([a-z_]\w*(?:, \w+)*): ", r"- `\1`: ", text, flags=re.MULTILINE)


def signature(name, function):
    """As it is written in the source, so that the page is the same on every version of Python."""
    decorators = {ast.unparse(one) for one in function.decorator_list}
    returns = f" {ast.unparse(function.returns)}".replace("'", "") if function.returns else ""
    if decorators & {"property", "cached_property"}:
        return f"{name}:{returns}"
    arguments = re.sub(r"^(self|cls)\b(, )?", "", ast.unparse(function.args))
    arguments = re.sub(r"(: [^=]+)=", r"\1 = ", arguments).replace("'", '"')
    returns = "" if function.name == "__init__" else f" ->{returns}"
    if len(line := f"{name}({arguments}){returns}") <= _WIDTH:
        return line
    each = re.split(r", (?=\*|\w+:)", arguments)
    return "\n".join([f"{name}(", *(f"    {one}," for one in each), f"){returns}"])


def code(text):
    return f"```py\n{text}\n```"  # not "python", since the tests run those blocks


def is_public(owner, member):
    if owner in ONLY:
        return member in ONLY[owner].split()
    hidden = member.startswith("_") and member != "__init__"
    return not hidden and f"{owner}.{member}" not in INTERNAL.split()


def blocks_of(entry):
    """The paragraphs and code blocks that describe one function or class."""
    name = entry.rpartition(":")[2]
    source = inspect.getsource(resolve(entry))
    node, lines = ast.parse(source).body[0], source.splitlines()
    yield f"### {name}"
    if isinstance(node, ast.FunctionDef):
        yield from (code(signature(name, node)), prose(node))
        return
    yield prose(node)
    if bases := [ast.unparse(base) for base in node.bases if ast.unparse(base) in NAMES]:
        yield f"It is a kind of `{bases[0]}`."
    fields = [
        line
        for one in node.body
        if isinstance(one, ast.AnnAssign) and is_public(node.name, one.target.id)
        for line in lines[one.lineno - 1 : one.end_lineno]
    ]
    if fields:
        yield code(textwrap.dedent("\n".join(fields)))
    for one in node.body:
        if isinstance(one, ast.FunctionDef) and is_public(node.name, one.name):
            called = name if one.name == "__init__" else f"{node.name}.{one.name}"
            yield from (code(signature(called, one)), prose(one))


ENTRIES = " ".join(SECTIONS.values()).split()
NAMES = {re.split("[.:]", entry)[-1] for entry in ENTRIES}


def page():
    contents = [f"- [{title}](#{title.lower().replace(' ', '-')})" for title in SECTIONS]
    blocks = [INTRODUCTION.strip(), "\n".join(contents)]
    for title, entries in SECTIONS.items():
        blocks.append(f"## {title}")
        for entry in entries.split():
            blocks += filter(None, blocks_of(entry))
    return "\n\n".join(blocks) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8", newline="\n")
