"""Check a report's first screen in a real browser: python -m benchmarks.browser report.html

It needs `pip install playwright`, and Chromium on the PATH. Figures are in pixels from the top of the page.
"""

import argparse
import shutil
import sys
from pathlib import Path

from playwright.sync_api import sync_playwright

from benchmarks.tables import heading, row

SCREENS = ((1366, 657), (375, 667), (360, 640))
MEASURE = """() => {
  const bottom = each => each ? Math.round(each.getBoundingClientRect().bottom) : 0;
  const saying = (kind, words) => [...document.querySelectorAll(kind)].find(each => each.textContent.includes(words));
  const scale = ({a, b}) => Math.hypot(a, b);
  const size = text => parseFloat(getComputedStyle(text).fontSize) * scale(text.getScreenCTM());
  return [
    bottom([...document.querySelectorAll('.answer')].at(-1)),
    bottom(saying('p', 'The worst leak')),
    bottom(document.querySelector('.first pre') ?? saying('h2', 'next').nextElementSibling),
    Math.min(99, ...[...document.querySelectorAll('svg text')].map(size)),
    document.documentElement.scrollWidth > innerWidth,
  ];
}"""


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pages", type=Path, nargs="+")
    pages, faults = parser.parse_args().pages, 0
    heading("Page", "Screen", "Verdict ends", "Worst leak", "Next step", "Least chart text", "Fits")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for file in pages:
            for width, height in SCREENS:
                page = browser.new_page(viewport={"width": width, "height": height})
                page.goto(file.resolve().as_uri())
                *ends, text, too_wide = page.evaluate(MEASURE)
                fits = max(ends) <= height and text >= 12 and not too_wide
                row(file.name, f"{width} by {height}", *ends, f"{text:.1f}", "yes" if fits else "no")
                faults += not fits
    sys.exit(bool(faults))


if __name__ == "__main__":
    main()
