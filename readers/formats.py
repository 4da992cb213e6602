"""Tells a file's format from its banner and its name."""

import re

from candor.errors import CandorError
from candor.readers.user_file import UserFile

TABLES = ("delimited text", "a spreadsheet", "Parquet", "JSON", "ARFF")

# A banner outranks an ending: .net, .txt and .xml say little.
_BANNERS = {
    "Matrix Market": r"%%MatrixMarket",
    "Pajek": r"\*(network|vertices)\s",
    "ARFF": r"@relation\s",
    "GEXF": r"<.*<gexf\b|<gexf\b",
    "GraphML": r"<.*<graphml\b|<graphml\b",
    "GML": r"((creator|version)\s[^\n]*\s+)*graph\s*\[",
    "JSON": r"""(\[\s*)?\{\s*"[^"\n]*"\s*:""",
    "Graphviz DOT": r"(strict\s+)?(di)?graph(\s+[^\n{]*)?\s*\{",
    "GUESS GDF": r"nodedef>",
    "UCINET DL": r"dl[\s,]+n[rc]?\s*=",
    "RDF Turtle": r"@(prefix|base)\s",
    "PDF": r"%PDF-",
    "HTML": r"<(!doctype html|html)\b",
    "XML other than GraphML and GEXF": r"<\?xml\s",
}
_ENDINGS = {
    "a spreadsheet": "xlsx xlsm xlsb xls ods",
    "Parquet": "parquet pq",
    "JSON": "json jsonl ndjson cyjs",
    "ARFF": "arff",
    "MATLAB": "mat",
    "NumPy's .npz": "npz",
    "GraphML": "graphml xml",
    "GEXF": "gexf",
    "GML": "gml",
    "Matrix Market": "mtx",
    "SIF": "sif",
    "NumPy's .npy": "npy",
    "a Python pickle": "pkl pickle gpickle joblib",
    "a PyTorch file": "pt pth",
    "HDF5": "h5 hdf5 h5ad",
    "R data": "rds rdata rda",
    "SPSS data": "sav",
    "Stata data": "dta",
    "SAS data": "sas7bdat xpt",
    "Arrow": "feather arrow",
    "a database": "db sqlite sqlite3 duckdb mdb accdb",
    "YAML": "yaml yml",
    "LIBSVM": "libsvm svm svmlight",
    "graph6": "g6 s6 graph6",
    "METIS": "metis",
    "Trivial Graph Format": "tgf",
    "Tulip": "tlp",
    "a Gephi project": "gephi",
    "a Cytoscape session": "cys cx cx2",
    "a text document": "doc docx odt rtf",
    "a Numbers document": "numbers",
    "a picture": "png jpg jpeg gif svg",
    "an archive that you have to unpack first": "7z rar zst lz4 zip gz bz2 xz",
}
_BY_ENDING = {f".{ending}": name for name, endings in _ENDINGS.items() for ending in endings.split()}


def format_by_ending(suffix: str) -> str | None:
    """None for what may be delimited text."""
    return _BY_ENDING.get(suffix.lower())


def format_of(file: UserFile, *, among: tuple[str, ...], wanted: str) -> str:
    """One of `among`, the formats in which what is `wanted` can come."""
    by_ending = format_by_ending(file.suffix)
    # Banners are ASCII, so they show in any encoding once UTF-16's zeros and a byte-order mark are gone.
    start = file.content[:20_000].replace(b"\0", b"").decode("ascii", "ignore").lstrip()
    starts = start, re.sub(r"\A((#|%|//).*\n\s*)+", "", start)
    found = (name for name, banner in _BANNERS.items() if any(re.match(banner, s, re.I | re.S) for s in starts))
    name = next(found, by_ending or "delimited text")
    name = by_ending if name.startswith("XML") and by_ending in ("GraphML", "GEXF") and file.suffix != ".xml" else name
    if name not in among:
        raise CandorError(
            f"{file.path} is {name}, a format from which Candor does not read {wanted}. Export it as CSV."
        )
    return name
