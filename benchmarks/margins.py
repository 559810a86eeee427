"""How far the tests' numeric bounds are from failing: python -m benchmarks.margins tests/test_camouflage.py

Another CPU rounds differently, and the planner and the fitted attackers turn that into another random draw. This
reruns the tests with their seeds shifted, on the same data, and lists the inequalities whose sides moved. The closest
comes first; keep each about 4 standard deviations from its bound. Arguments that it does not know go to pytest.

An inequality that is exact, such as a limit or a rounding, may be listed too. It needs no margin.
"""

import argparse
import ast
import json
import numbers
import subprocess
import sys
import tempfile
from collections import defaultdict
from importlib.machinery import PathFinder, SourceFileLoader
from pathlib import Path
from statistics import mean, stdev

import numpy as np
import pytest

# These draw or sample the data, which is the same on every CPU. All other seeds in shieldgraph are shifted.
UNSHIFTED = ("shieldgraph.model.", "shieldgraph.readers.", "shieldgraph.report.", "shieldgraph.studies.")
SIGNS = {ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">=", ast.Eq: "=="}
SCREENING_DRAWS = 3  # A test in which nothing has moved after this many is not run again.


def shift_seeds(draw):
    default_rng = np.random.default_rng

    def shifted(seed=None):
        caller = sys._getframe(1).f_globals["__name__"] + "."
        if draw and seed is not None and caller.startswith("shieldgraph.") and not caller.startswith(UNSHIFTED):
            seed = np.random.SeedSequence(seed, spawn_key=[draw])
        return default_rng(seed)

    np.random.default_rng = shifted


def comparisons(claim):
    """Those that must hold for `claim` to hold."""
    match claim:
        case ast.Compare():
            yield claim
        case ast.BoolOp(ast.And(), parts):
            for part in parts:
                yield from comparisons(part)
        case ast.Call(ast.Name("all"), [ast.GeneratorExp(part)]):
            yield from comparisons(part)


def watch(comparison, file):
    """Pass each operand through `Recorder.see`, with its relation to the one before."""
    operands = [comparison.left, *comparison.comparators]
    watched = [ast.Call(ast.Name("_see"), [operands[0]])]
    for left, operator, right in zip(operands, comparison.ops, operands[1:], strict=False):
        sign = SIGNS.get(type(operator))
        claim = f"{file}:{comparison.lineno}  {ast.unparse(left)} {sign} {ast.unparse(right)}"
        watched.append(ast.Call(ast.Name("_see"), [right, ast.Constant(sign), ast.Constant(claim)]))
    comparison.left, *comparison.comparators = watched


class Recorder:
    """One draw: a pytest plugin, and the importer of the test modules."""

    def __init__(self, skipped):
        self.skipped = skipped
        self.sides = {}  # By test and claim: the slack, the value and the bound.
        self.failed = []
        self.test = None
        self.operands = {}  # The latest in each frame, since an operand may call a helper that asserts.

    def find_spec(self, name, path, target=None):
        if not name.startswith("tests.") or not (spec := PathFinder.find_spec(name, path)):
            return None

        def exec_module(module):
            file = Path(spec.origin)
            tree = ast.parse(file.read_bytes())
            for claim in [node.test for node in ast.walk(tree) if isinstance(node, ast.Assert)]:
                for comparison in comparisons(claim):
                    watch(comparison, file.name)
            module._see = self.see
            exec(compile(ast.fix_missing_locations(tree), file, "exec"), vars(module))

        spec.loader = SourceFileLoader(name, spec.origin)
        spec.loader.exec_module = exec_module
        return spec

    def see(self, right, sign=None, claim=None):
        code = sys._getframe(1).f_code
        left = self.operands.get(code)
        self.operands[code] = right if isinstance(right, numbers.Real) else None
        if left is None or sign is None:
            return right
        if sign != "==" and isinstance(right, numbers.Real):
            self.record(claim, sign, left, right)
        elif isinstance(getattr(right, "expected", None), numbers.Real) and right.tolerance >= 1e-3:  # An `approx`.
            self.record(f"{claim}, from below", ">", left - right.expected, -right.tolerance)
            self.record(f"{claim}, from above", "<", left - right.expected, right.tolerance)
        return right

    def record(self, claim, sign, value, bound):
        value, bound = float(value), float(bound)
        sides = [value - bound if ">" in sign else bound - value, value, bound]
        claims = self.sides.setdefault(self.test, {})
        claims[claim] = min(sides, claims.get(claim, sides))  # In a loop, the closest call counts.

    def pytest_collection_modifyitems(self, items):
        # Hypothesis checks exact properties, and is slow.
        items[:] = [each for each in items if each.nodeid not in self.skipped and not hasattr(each.obj, "hypothesis")]

    def pytest_runtest_logstart(self, nodeid):
        self.test = nodeid
        self.sides[nodeid] = {}

    def pytest_runtest_logreport(self, report):
        if report.failed:
            self.failed.append(report.nodeid)


def run_draw(draw, file, *selection):
    """Runs in a process of its own. `file` holds the tests to skip, and receives the results."""
    recorder = Recorder(set(json.loads(Path(file).read_text())))
    shift_seeds(int(draw))
    sys.meta_path.insert(0, recorder)
    status = pytest.main(["--assert=plain", "--tb=line", "-p", "no:cacheprovider", *selection], [recorder])
    Path(file).write_text(json.dumps([recorder.sides, recorder.failed]))
    sys.exit(0 if status == pytest.ExitCode.TESTS_FAILED else status)


def measure(draws, selection):
    """The sides of each claim in each draw, and the draws in which each test failed."""
    sides, failures, skipped = defaultdict(list), defaultdict(list), set()
    code = "import sys; from benchmarks.margins import run_draw; run_draw(*sys.argv[1:])"
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "draw.json")
        for draw in range(draws):
            file.write_text(json.dumps(sorted(skipped)))
            if subprocess.run([sys.executable, "-c", code, str(draw), file, *selection], stdout=sys.stderr).returncode:
                sys.exit(f"pytest could not run draw {draw}.")
            tests, failed = json.loads(file.read_text())
            for test, claims in tests.items():
                for claim, found in claims.items():
                    sides[test, claim].append(found)
            for test in failed:
                failures[test].append(draw)
            if draw + 1 == SCREENING_DRAWS:
                skipped = tests.keys() - {test for (test, _), found in sides.items() if spread(found)} - failures.keys()
                if skipped == tests.keys():
                    break
    return sides, failures


def spread(found):
    """Of the slack, since the bound may move too."""
    slacks = [slack for slack, _, _ in found if np.isfinite(slack)]
    return stdev(slacks) if len(slacks) > 1 else 0


def main():
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--draws", type=int, default=8, help="how many; the first has the usual seeds")
    parser.add_argument("--within", type=float, default=8, help="list bounds up to this many deviations away")
    options, selection = parser.parse_known_args()
    sides, failures = measure(options.draws, selection)
    rows = []
    for (test, claim), found in sides.items():
        if deviation := spread(found):
            slacks, values, bounds = zip(*found, strict=True)
            if len(set(values)) == 1:  # As in `0.5 < share`.
                values, bounds = bounds, values
            case = "".join(test.partition("[")[1:])
            rows.append((mean(slacks) / deviation, mean(values), deviation, mean(bounds), f"{claim} {case}"))
    close = sorted(row for row in rows if row[0] <= options.within)
    print(f"{'sds':>6} {'mean':>9} {'sd':>9} {'bound':>9}")
    for distance, value, deviation, bound, claim in close:
        print(f"{distance:6.1f} {value:9.4g} {deviation:9.2g} {bound:9.4g}  {claim}")
    print(f"{len(rows) - len(close)} more are further away, and {len(sides) - len(rows)} did not move.")
    for test, draws in failures.items():
        print(f"Failed in draws {draws}: {test}")


if __name__ == "__main__":
    main()
