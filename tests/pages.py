"""A report as its reader sees it."""

from collections import Counter
from html.parser import HTMLParser

_CAPTURED = ("h1", "h2", "h3", "th", "td", "text", "pre")


class Page(HTMLParser):
    """The visible text, each table's rows under the heading before it, and each block of commands."""

    def __init__(self, source):
        super().__init__()
        self.source, self.tags, self.attributes = source, Counter(), set()
        self.tables, self.labels, self.commands, self.headings = {}, [], [], []
        self._words, self._start = [], 0
        self.feed(source)
        self.text = " ".join("".join(self._words).split())

    @classmethod
    def of(cls, project, **options):
        file = project.path.with_suffix(".html")
        project.report(file, **options)
        return cls(file.read_text("utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags[tag] += 1
        self.attributes |= set(attributes)
        if tag == "body":
            self._words.clear()
        elif tag in _CAPTURED:
            self._start = len(self._words)
        elif tag == "tr":
            self.tables.setdefault(self.headings[-1], []).append([])
        elif tag == "small":
            self._words.append(" ")

    def handle_data(self, data):
        self._words.append(data)

    def handle_endtag(self, tag):
        if tag in _CAPTURED:
            raw = "".join(self._words[self._start :])
            text = " ".join(raw.split())
            if tag in ("th", "td"):
                self.tables[self.headings[-1]][-1].append(text)
            elif tag == "text":
                self.labels.append(text)
            elif tag == "pre":
                self.commands.append(raw.strip())
            else:
                self.headings.append(text)

    def rows(self, heading):
        return {label: cells for label, *cells in self.tables[heading][1:]}
