"""Runs the unittest cases of one file, and prints TAP: tap.py FILE [NAME-PATTERN]"""

import importlib.util
import sys
import unittest


class TapResult(unittest.TestResult):
    """One line a test, however many of its subtests fail."""

    def startTest(self, test):
        super().startTest(test)
        self.failures, self.errors, self.skipped = [], [], []

    def stopTest(self, test):
        faults = self.failures + self.errors
        name = test.id().split(".", 1)[1].replace(".test_", ": ").replace("_", " ")
        directive = f" # SKIP {self.skipped[0][1]}" if self.skipped else ""
        print(f"{'not ok' if faults else 'ok'} {self.testsRun} - {name}{directive}")
        for case, trace in faults[:3]:
            for line in f"{case}\n{trace}".splitlines():
                print(f"# {line}")
        sys.stdout.flush()


def main(path, pattern="*"):
    spec = importlib.util.spec_from_file_location("cases", path)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    loader = unittest.TestLoader()
    loader.testNamePatterns = [pattern]
    suite = loader.loadTestsFromModule(module)
    print(f"1..{suite.countTestCases()}" if suite.countTestCases() else "Bail out! no test")
    suite.run(TapResult())


if __name__ == "__main__":
    main(*sys.argv[1:])
