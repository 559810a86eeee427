"""Which format a file is in."""

import re

from shieldgraph.readers.parsers.source import Source

GRAPH_FORMATS = ("graphml", "gexf", "gml", "pajek", "matrix market", "json")

_BINARY = frozendict(
    {
        rb"PAR1[\x00-\x1f]": "parquet",
        rb"PK\x03\x04": "workbook",
        rb"\xd0\xcf\x11\xe0": "an old or encrypted Excel workbook",
        rb"SQLite format 3\x00": "database",
        rb"MATLAB \d": "a MATLAB file",
        rb"\x89HDF": "an HDF5 file",
        rb"RD[XA]\d\n|X\n\x00\x00": "an R data file",
        rb"ARROW1\x00|FEA1|\xff{4}": "an Arrow or Feather file",
        rb"ORC[\x00-\x1f]|Obj\x01": "an ORC or Avro file",
        rb"<stata_dta>|\$FL[23]@|\x00{12}\xc2\xea": "a Stata, SPSS or SAS file",
        rb"(?s:.{8})DUCK|PGDMP|\x00\x01\x00\x00Standard": "a DuckDB, PostgreSQL or Access database",
        rb"7z\xbc\xaf|Rar!\x1a|\x04\x22\x4d\x18": "packed with 7-Zip, RAR or LZ4",
        rb"\x89PNG|\xff\xd8\xff": "an image",
        rb"%PDF-": "a PDF document",
        rb"\x93NUMPY|\x80[\x02-\x05]": "a NumPy or pickle file",
    }
)
# A graph file that was read as a table would give made-up friendships, so its content counts for more than its name.
_TEXT = frozendict(
    {
        r"%%?MatrixMarket": "matrix market",
        r"(?=<[?!g])(?s:.*?)<graphml[\s>]": "graphml",
        r"(?=<[?!g])(?s:.*?)<gexf[\s>]": "gexf",
        r"<(\?xml|!doctype|html)[\s>]": "an XML or HTML page",
        r"(%.*\s+)*+\*(vertices\s+\d|network\s)": "pajek",
        r"((#|creator\s|version\s).*\s+)*+graph\s*\[": "gml",
        r"(strict\s+)?(di)?graph\b.*\{\s": "a Graphviz file",
        r"begin:vcard": "vcard",
        r"begin:vcalendar": "a calendar",
        r"(version: 1\s+)?dn::? ": "an LDIF file",
        r"window\.YTD\.": "part of an archive from X, with ids only",
        r"nodedef>": "a GDF file",
        r"dl[\s,]+n\w*\s*=|\*node data": "a UCINET DL or VNA file",
        r"(--.*\s+)*+(create table|insert into|begin transaction|pragma|drop table|set \w+ =|/\*!)": "an SQL dump",
        r"\(tlp\s|\{\\rtf": "a Tulip or RTF file",
        r'\{\s*"(?!.*"(links|edges)"\s*:\s*\[).*\}[ \t]*([\r\n]|$)': "json lines",
        r'\{\s*"|\[\s*[\[{]': "json",
    }
)
_SUFFIXES = frozendict(
    {
        ".parquet": "parquet",
        ".xlsx": "workbook",
        ".graphml": "graphml",
        ".gexf": "gexf",
        ".gml": "gml",
        ".mtx": "matrix market",
        ".json": "json",
        ".jsonl": "json lines",
        ".ndjson": "json lines",
        ".vcf": "vcard",
        ".mat": "a MATLAB file",
        ".dta": "a Stata file",
        ".lgl": "an LGL file",
        ".yaml": "a YAML file",
    }
)


def format_of(source: Source) -> str:
    start = source.head[:4096].decode(source.encoding.name, "ignore").lstrip("\ufeff \t\r\n").replace("\r", "\n")
    found = [kind for magic, kind in _BINARY.items() if re.match(magic, source.head)]
    found += [kind for opening, kind in _TEXT.items() if re.match(opening, start, re.IGNORECASE)]
    named = _SUFFIXES.get(source.suffix, "text")
    if not found or (named == "json lines" and found[0] == "json"):
        return named
    # One long line of a node-link file can end, as far as it was looked at, like a record.
    return "json" if found[0] == "json lines" and len(start) > 4000 and "\n" not in start else found[0]
