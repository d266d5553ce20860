"""Take docs/images/diff.png again, from `sopguard serve --demo`. Needs Chromium on PATH."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

sys.path.insert(0, str(Path(__file__).parents[1]))

from tests.support.browser import chromium
from tests.support.server import ServeCommand

IMAGE = Path(__file__).parents[1] / "docs" / "images" / "diff.png"


def main():
    with (
        TemporaryDirectory() as folder,
        ServeCommand(Path(folder), "--demo", "--open") as server,
        chromium() as browser,
    ):
        page = browser.new_page(viewport={"width": 1240, "height": 600}, device_scale_factor=1.25, color_scheme="light")
        page.goto(f"{server.url}/console/diff?chatbot=loans")
        page.screenshot(path=IMAGE, full_page=True)
    print(f"{IMAGE}: {IMAGE.stat().st_size // 1000} kB")


if __name__ == "__main__":
    main()
