"""Opens pages in Firefox and in WebKit, which Playwright cannot drive as Debian builds them.

They need no driver: each is sent to a page of ours, which opens the others in a frame of a phone's size and posts
back what it found.
"""

import json
import os
import shutil
import signal
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from queue import SimpleQueue

import pytest

ON_A_PHONE = Path(__file__).with_name("on_a_phone.js").read_text()
PHONE = {"width": 390, "height": 664}  # what an iPhone 14 leaves of its screen

_VISITOR = """<!doctype html><iframe width=%(width)d height=%(height)d style="border: 0"></iframe><script>
%(checks)s
(async () => {
  const frame = document.querySelector("iframe"), found = {};
  for (const name of %(names)s) {
    await new Promise((loaded) => Object.assign(frame, { onload: loaded, src: name }));
    found[name] = await faultsOnAPhone(frame.contentWindow).catch((error) => [String(error)]);
  }
  fetch("/", { method: "POST", body: JSON.stringify(found) });
})();
</script>"""


def missing(why):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(why)


def command_of(browser, home):
    """None if it is not installed."""
    if browser == "Firefox":
        firefox = shutil.which("firefox-esr") or shutil.which("firefox")
        return firefox and [firefox, "--headless", "--no-remote", "--profile", home]
    webkit = next(Path("/usr/lib").glob("*/webkit2gtk-*/MiniBrowser"), None)
    return webkit and shutil.which("xvfb-run") and ["xvfb-run", "--auto-servernum", webkit]


def faults_in(command, home, pages):
    """What is wrong with each of the pages, by its name."""
    found = SimpleQueue()
    visitor = _VISITOR % (PHONE | {"checks": ON_A_PHONE, "names": json.dumps(list(pages))})
    bodies = {f"/{name}": path.read_bytes() for name, path in pages.items()} | {"/": visitor.encode()}

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200 if self.path in bodies else 404)
            self.send_header("Content-Type", "text/html; charset=utf-8")
            self.end_headers()
            self.wfile.write(bodies.get(self.path, b""))

        def do_POST(self):
            found.put(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}/"
        environment = os.environ | {"HOME": str(home), "TMPDIR": str(home)}
        with subprocess.Popen([*command, address], env=environment, start_new_session=True) as browser:
            try:
                return found.get(timeout=180)
            finally:
                os.killpg(browser.pid, signal.SIGTERM)
                server.shutdown()
