"""Use the sopguard that is installed in this interpreter: the main job, then the console. Run by try-installs."""

import json
import re
import socket
import subprocess
import sys
import time
from importlib.resources import files
from importlib.util import find_spec
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

COMMAND = str(Path(sys.executable).with_name("sopguard"))


def fetch(url: str) -> str:
    with build_opener(ProxyHandler({})).open(url, timeout=30) as response:
        return str(response.read().decode())


def wait_for(url: str, server: subprocess.Popen[bytes]) -> None:
    for _ in range(600):
        assert server.poll() is None, "the server stopped"
        try:
            fetch(url)
        except OSError:
            time.sleep(0.1)
        else:
            return
    raise TimeoutError(url)


def main(sop: str) -> None:
    assert find_spec("torch") is None
    assert all(
        (files(name) / "py.typed").is_file() for name in ("sopguard", "sopguard_pipeline", "sopguard_validators")
    )

    result = json.loads(subprocess.check_output([COMMAND, "enhance", sop, "--json"]))
    assert [timer["delay_seconds"] for timer in result["config"]["timers"]] == [1200, 1800], result

    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    address = f"http://127.0.0.1:{port}"
    with subprocess.Popen(
        [COMMAND, "serve", "--demo", "--open", "--port", str(port)], stderr=subprocess.DEVNULL
    ) as server:
        try:
            wait_for(f"{address}/api/v1/health", server)
            page = fetch(address)
            assert "held" in page
            [stylesheet, *_] = re.findall(r'href="([^"]+\.css[^"]*)"', page)
            assert "color" in fetch(stylesheet if stylesheet.startswith("http") else address + stylesheet)
        finally:
            server.terminate()


if __name__ == "__main__":
    main(sys.argv[1])
