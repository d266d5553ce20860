"""Run the real command, and learn the most memory that it held."""

import json
import subprocess
import sys

# A child's peak starts from its parent's size, so the command is started by a small process and not by this one.
_MEASURE = """
import resource, subprocess, sys
subprocess.run([sys.executable, "-m", "sopguard", *sys.argv[1:]])
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * (1 if sys.platform == "darwin" else 1024))
"""


def with_peak_memory(*arguments):
    """The one JSON object that it printed, and its peak in bytes."""
    printed = subprocess.check_output([sys.executable, "-c", _MEASURE, *map(str, arguments)], text=True)
    report, peak = printed.splitlines()
    return json.loads(report), int(peak)
