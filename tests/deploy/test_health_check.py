"""The container's health check, outside a container."""
import subprocess
from pathlib import Path

import pytest
from harness import PATIENCE, Server, certify, environment


@pytest.mark.parametrize("is_secure", [False, True])
def test_it_passes_until_the_server_stops(tmp_path, address, is_secure):
    files = zip(("DECANT_TLS_CERT", "DECANT_TLS_KEY"), map(str, certify(tmp_path, "box", "DNS:box.example")))
    variables = {"DECANT_LISTEN": address} | (dict(files) if is_secure else {})

    def passes():
        return not subprocess.run(Path(__file__).parents[2] / "deploy/health-check", capture_output=True,
                                  env=environment(**variables), timeout=PATIENCE).returncode
    with Server(listen=address, **variables):
        assert passes()
    assert not passes()
