"""nginx, with the files of deploy/, before two servers."""
import shutil
import signal
import socket
import subprocess
from pathlib import Path

from harness import Server, wait_until


class Proxy(Server):
    def __init__(self, folder, boxes):
        self.folder, self.token, self.tls, self.host = folder, boxes[0].token, None, "127.0.0.1"
        with socket.create_server((self.host, 0)) as free:
            self.port = free.getsockname()[1]
        self.address = f"{self.host}:{self.port}"
        shutil.copytree(Path(__file__).parents[1] / "deploy/nginx", folder)
        for file, usual, ours in [("listen.conf", 7450, self), ("servers.conf", 7451, boxes[0]),
                                  ("servers.conf", 7452, boxes[1])]:
            path = folder / file
            path.write_text(path.read_text().replace(f"127.0.0.1:{usual}", ours.address))
        self.log_file = (folder / "errors").open("w+")
        self.process = subprocess.Popen([
            "/usr/sbin/nginx", "-e", "stderr", "-p", folder, "-c", "nginx.conf", "-g", "daemon off;"],
                                        stderr=self.log_file)
        wait_until((folder / "nginx.pid").exists)

    def route(self, name, box):
        (self.folder / "moved.map").write_text(f"~^{name}$ box-{box};\n")
        self.process.send_signal(signal.SIGHUP)
