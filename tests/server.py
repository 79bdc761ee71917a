"""Starts the page on loopback, for browser tests and benchmarks."""

import os
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

ROOT = Path(__file__).parents[1]
QUIET_CHROMIUM = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
# What Streamlit Community Cloud sets, whatever config.toml says.
CLOUD_FLAGS = ["--runner.fastReruns=true", "--client.showErrorDetails=false"]


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def listening(command, port, **options):
    """Run a command until the block ends, entering it once the port answers."""
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, **options)
    try:
        for _ in range(3000):
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", port)) == 0 or process.poll() is not None:
                    break
            time.sleep(0.02)
        assert process.poll() is None, f"{command[0]} stopped"
        yield process
    finally:
        process.kill()
        process.wait()


@contextmanager
def streamlit(script="app.py", *flags, port=None, stderr=None, **environment):
    """Yields the address and the process."""
    port = port or free_port()
    command = [sys.executable, "-m", "streamlit", "run", str(script), f"--server.port={port}"]
    command += ["--server.address=127.0.0.1", "--server.headless=true"]
    command += ["--logger.enableRich=false", *CLOUD_FLAGS, *flags]  # rich would log to stdout
    with listening(command, port, cwd=ROOT, env=os.environ | environment, stderr=stderr) as process:
        yield f"http://127.0.0.1:{port}", process
