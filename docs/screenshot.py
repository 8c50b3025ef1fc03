"""Makes docs/serve.png, the three screens of `serve` on a phone: `python -m docs.screenshot`. It needs Chromium."""

import io
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image
from playwright.sync_api import sync_playwright

from benchmarks.serving import served, write_book
from benchmarks.sides import Side

SCREENS = {"Tonight": "#starts", "Hold or call?": "#holding", "Try a rule": "#changes"}  # each with its answer's card
WIDTH, HEIGHT, GAP, SCALE = 390, 844, 16, 1.5


def main() -> None:
    size = round(SCALE * (len(SCREENS) * (WIDTH + GAP) + GAP)), round(SCALE * (HEIGHT + 2 * GAP))
    picture = Image.new("RGB", size, "#0b6b53")
    with TemporaryDirectory() as folder, sync_playwright() as playwright:
        write_book(folder)
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": WIDTH, "height": HEIGHT}, device_scale_factor=SCALE)
        with served(Side("the checkout"), Path(folder)) as (_, address):
            page.goto(address)
            for at, (name, card) in enumerate(SCREENS.items()):
                page.get_by_role("link", name=name).click()
                page.wait_for_selector(f"{card}[data-state=sharp]", timeout=600_000)
                screen = Image.open(io.BytesIO(page.screenshot(animations="disabled")))
                picture.paste(screen, (round(SCALE * (GAP + at * (WIDTH + GAP))), round(SCALE * GAP)))
    picture.quantize(256, Image.Quantize.FASTOCTREE).save(Path(__file__).with_name("serve.png"), optimize=True)


if __name__ == "__main__":
    main()
