"""How many labelled durations are read right, by language.

The file has one object a line, with `lang`, `text` and `seconds`, such as rows of Microsoft's Recognizers-Text specs.
"""

import argparse
import json
import math
from collections import Counter
from pathlib import Path

from sopguard_validators.text.durations import find_durations
from sopguard_validators.text.fold import fold


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    right: Counter[str] = Counter()
    seen: Counter[str] = Counter()
    for line in parser.parse_args().file.read_text("utf-8").splitlines():
        case = json.loads(line)
        found = [duration.seconds for duration in find_durations(fold(case["text"]))]
        seen[case["lang"]] += 1
        if len(found) == 1 and math.isclose(found[0], case["seconds"]):
            right[case["lang"]] += 1
        else:
            print(f"miss: {case['text']!r} is {case['seconds']} s, read as {found}")
    for language, total in seen.items():
        print(f"{language:4}{right[language]:4} of {total}")
    print(f"all {right.total():4} of {seen.total()}")


if __name__ == "__main__":
    main()
