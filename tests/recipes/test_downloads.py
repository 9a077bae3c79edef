import io
import tarfile
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from data_recipes.downloads import download, unpack
from nlgtool import UserError


def test_a_corpus_comes_from_a_host_that_refuses_urllib_and_stays_in_its_folder(tmp_path, monkeypatch):
    with tarfile.open(fileobj=(content := io.BytesIO()), mode="w:gz") as archive:
        for name in ("a/b.txt", "../outside.txt"):
            archive.addfile(tarfile.TarInfo(name))

    class Host(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(403 if "urllib" in self.headers["User-Agent"] else 200)
            self.end_headers()
            self.wfile.write(content.getvalue())

    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Host) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        with pytest.raises(UserError, match="outside"):
            unpack(download(f"http://127.0.0.1:{server.server_port}/a.tgz", tmp_path), tmp_path / "in")
    assert list(tmp_path.rglob("*.txt")) == [tmp_path / "in/a/b.txt"]
