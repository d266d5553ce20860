"""Audit a generated prompt log, then one 100 times longer: are the counts exact, and is memory flat?"""

import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[2]))

from tests.support.peak_memory import with_peak_memory
from tests.support.prompt_log import write_log


def main() -> None:
    peaks = []
    with tempfile.TemporaryDirectory() as folder:
        for times in (1, 100):
            log = write_log(Path(folder, "prompts.jsonl"), times)
            started = time.perf_counter()
            report, peak = with_peak_memory("audit", "--json", log)
            seconds = time.perf_counter() - started
            peaks.append(peak)
            print(
                f"{report['contexts']:,} prompts ({log.stat().st_size / 1e6:.0f} MB), {report['chatbots']} chatbots, "
                f"{report['config_hashes']} hashes, {report['conversations']:,} conversations: "
                f"{seconds:.1f} s, peak memory {peak / 1e6:.1f} MB"
            )
            for count in report["findings"]:
                for blame in count["blame"]:
                    share = f"{blame['contexts']:,} of {blame['total_contexts']:,} prompts"
                    print(f"  {count['code']}: {blame['config_hash'][:12]} in {share}")
    print(f"memory on the longer log: {peaks[1] / peaks[0]:.2f} times")


if __name__ == "__main__":
    main()
