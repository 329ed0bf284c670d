"""An encoder that tells of its work through files, wherever it runs."""

import os
import signal
import time

from helpers import ColourEncoder


class WatchedEncoder(ColourEncoder):
    """It notes each picture's process and node. The process that takes picture number `fatal` is killed."""

    def __init__(self, folder, fatal=None, gate=None):
        super().__init__()
        self.folder, self.fatal, self.gate = folder, fatal, gate
        folder.mkdir()
        (folder / "log").touch()

    def calls(self):
        return [tuple(line.split()) for line in (self.folder / "log").read_text().splitlines()]

    def encode_picture(self, square):
        with (self.folder / "log").open("a") as log:
            log.write(f"{os.getpid()} {os.environ.get('TEST_NODE', 'here')}\n")
        if self.fatal and len(self.calls()) >= self.fatal and self._is_first():
            os.kill(os.getpid(), signal.SIGKILL)
        deadline = time.monotonic() + 180
        while self.gate and not self.gate(self.calls()):
            assert time.monotonic() < deadline, "the gate never opened"
            time.sleep(0.05)
        return super().encode_picture(square)

    def _is_first(self):
        try:
            (self.folder / "killed").touch(exist_ok=False)
        except FileExistsError:
            return False
        return True


class DoomedEncoder(ColourEncoder):
    def encode_picture(self, square):
        os.kill(os.getpid(), signal.SIGKILL)


def both_nodes_work(calls):
    return len({node for _, node in calls}) >= 2


def is_early(calls):
    return len(calls) <= 24
