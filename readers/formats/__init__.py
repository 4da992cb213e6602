"""The table of file formats. A parser turns a `UserFile` into cells, and knows nothing of what they mean.

Commas, semicolons, tabs, pipes, spaces or `::` may stand between cells. There may be titles above the header, comments,
empty rows and stray spaces. A header may be one cell short, as R writes it, and each row then starts with its name. A
truncated text file that ends with a row's last cell looks whole, so its truncation goes unnoticed.
"""

import re
from importlib import import_module
from pathlib import Path
from typing import Any, Literal, NamedTuple

from pandas import DataFrame

from candor.readers.raw_table import RawTable
from candor.readers.user_file import UserFile


class Format(NamedTuple):
    """A format without a parser is only named, in the message that refuses it.

    Args:
        name: As it reads in "FILE is ...".
        endings: Of its files' names.
        banner: A pattern that its files start with. It outranks any ending, since .net, .txt and .xml say little.
        table: "module.function" in this package, which returns a DataFrame, or a `RawTable` if the header is unknown.
        graph: The parser for graphs, if it differs. It may also return a networkx graph, a sparse matrix, or a
            dict of matrices.
    """

    name: str
    endings: str = ""
    banner: str = ""
    table: str = ""
    graph: str = ""


DELIMITED = Format("delimited text", table="delimited.parse", graph="delimited.parse_ragged")
OTHER_XML = Format("XML other than GraphML and GEXF", banner=r"<\?xml\s")

# The first banner that matches counts.
FORMATS = [
    Format("a spreadsheet", "xlsx xlsm xlsb xls ods", table="workbooks.parse"),
    Format("Parquet", "parquet pq", table="records.parse_parquet"),
    Format("MATLAB", "mat", graph="matlab.read_arrays"),
    Format("SIF", "sif", graph="delimited.parse_sif"),
    Format("Matrix Market", "mtx", r"%%MatrixMarket", graph="matrix_market.parse"),
    Format("Pajek", "", r"\*(network|vertices)\s", graph="pajek.parse"),
    Format("ARFF", "arff", r"@relation\s", table="records.parse_arff"),
    Format("GEXF", "gexf", r"<.*<gexf\b|<gexf\b", graph="markup.parse_gexf"),
    Format("GraphML", "graphml xml", r"<.*<graphml\b|<graphml\b", graph="markup.parse_graphml"),
    Format("GML", "gml", r"((creator|version)\s[^\n]*\s+)*graph\s*\[", graph="markup.parse_gml"),
    Format("JSON", "json jsonl ndjson cyjs", r'(\[\s*)?\{\s*"[^"\n]*"\s*:', "records.parse_json", "node_link.parse"),
    Format("Graphviz DOT", banner=r"(strict\s+)?(di)?graph(\s+[^\n{]*)?\s*\{"),
    Format("GUESS GDF", banner=r"nodedef>"),
    Format("UCINET DL", banner=r"dl[\s,]+n[rc]?\s*="),
    Format("RDF Turtle", banner=r"@(prefix|base)\s"),
    Format("PDF", banner=r"%PDF-"),
    Format("HTML", banner=r"<(!doctype html|html)\b"),
    OTHER_XML,
    Format("NumPy's .npz", "npz"),  # `matlab.read_arrays` reads one with partial labels
    Format("NumPy's .npy", "npy"),
    Format("a Python pickle", "pkl pickle gpickle joblib"),
    Format("a PyTorch file", "pt pth"),
    Format("HDF5", "h5 hdf5 h5ad"),
    Format("R data", "rds rdata rda"),
    Format("SPSS data", "sav"),
    Format("Stata data", "dta"),
    Format("SAS data", "sas7bdat xpt"),
    Format("Arrow", "feather arrow"),
    Format("a database", "db sqlite sqlite3 duckdb mdb accdb"),
    Format("YAML", "yaml yml"),
    Format("LIBSVM", "libsvm svm svmlight"),
    Format("graph6", "g6 s6 graph6"),
    Format("METIS", "metis"),
    Format("Trivial Graph Format", "tgf"),
    Format("Tulip", "tlp"),
    Format("a Gephi project", "gephi"),
    Format("a Cytoscape session", "cys cx cx2"),
    Format("a text document", "doc docx odt rtf"),
    Format("a Numbers document", "numbers"),
    Format("a picture", "png jpg jpeg gif svg"),
    Format("an archive that you have to unpack first", "7z rar zst lz4 zip gz bz2 xz"),
]


def format_by_ending(suffix: str) -> str | None:
    """The format's name, or None for what may be delimited text."""
    return None if (found := _by_ending(suffix)) is DELIMITED else found.name


def format_of(file: UserFile) -> Format:
    # Banners are ASCII, so they show in any encoding once UTF-16's zeros and a byte-order mark are gone.
    start = file.content[:20_000].replace(b"\0", b"").decode("ascii", "ignore").lstrip()
    starts = start, re.sub(r"\A((#|%|//).*\n\s*)+", "", start)
    announced = (f for f in FORMATS if f.banner and any(re.match(f.banner, text, re.I | re.S) for text in starts))
    found = next(announced, by_ending := _by_ending(file.suffix))
    return by_ending if found is OTHER_XML and file.suffix in (".graphml", ".gexf") else found


def parse(file: UserFile, wanted: Literal["table", "graph"] = "table") -> Any:
    """What the file's parser returns, with a `RawTable` in the place of a DataFrame."""
    found = format_of(file)
    if not (parser := (wanted == "graph" and found.graph) or found.table):
        template = "{path} is {name}, a format from which Candor does not read a {wanted}. Export it as CSV."
        raise file.source.error(template, name=found.name, wanted=wanted)
    module, function = parser.rsplit(".", 1)  # imported only now, since some libraries take a while
    parsed = getattr(import_module(f"{__name__}.{module}"), function)(file)
    parsed = RawTable.of_frame(parsed, file.source) if isinstance(parsed, DataFrame) else parsed
    if isinstance(parsed, RawTable) and not (parsed.rows and parsed.rows[0].cells):
        raise file.source.error("{path} is empty. Check that it was saved.")
    return parsed


def read_table(path: Path, **reading: Any) -> RawTable:
    """`reading` is for `UserFile.open`."""
    return parse(UserFile.open(path, **reading))


def _by_ending(suffix: str) -> Format:
    return next((found for found in FORMATS if suffix.lower()[1:] in found.endings.split()), DELIMITED)
