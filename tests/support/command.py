"""Run the real `sopguard` command."""

import json
import subprocess
import sys
from dataclasses import dataclass


@dataclass(frozen=True)
class Ran:
    code: int
    out: str
    err: str

    @property
    def objects(self):
        return [json.loads(line) for line in self.out.splitlines()]


def sopguard(*arguments, stdin=None, cwd=None):
    command = [sys.executable, "-m", "sopguard", *map(str, arguments)]
    done = subprocess.run(command, input=stdin or "", capture_output=True, encoding="utf-8", cwd=cwd, check=False)
    assert "Traceback" not in done.stderr, done.stderr
    return Ran(done.returncode, done.stdout, done.stderr)
