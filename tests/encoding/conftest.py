import threading

import pytest

from small import Hub, write_checkpoint


@pytest.fixture
def checkpoint(tmp_path, monkeypatch):
    """A small model, with a cache of its own that lies behind a link and has an awkward name."""
    (tmp_path / "缓存 é").mkdir()
    (tmp_path / "cache").symlink_to(tmp_path / "缓存 é")
    monkeypatch.setenv("INTENTLY_CACHE", str(tmp_path / "cache"))
    return write_checkpoint(tmp_path / "small")


@pytest.fixture
def hub(checkpoint, tmp_path, monkeypatch):
    """Child processes find the small model there, swollen to 25 MB."""
    files = {path.name: path.read_bytes() for path in checkpoint.iterdir()}
    files["config.json"] += b" " * 25_000_000
    with Hub(files) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("HF_HOME", str(tmp_path / "hf"))
        for name in ("HF_HUB_CACHE", "HF_HUB_OFFLINE", "HF_HUB_DISABLE_TELEMETRY"):
            monkeypatch.delenv(name, raising=False)
        yield server
        server.released.set()
        server.shutdown()
