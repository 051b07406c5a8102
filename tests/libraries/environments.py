"""A virtual environment for each library, since their pins of the driver conflict."""

import os
import subprocess
import sys
import tarfile
from pathlib import Path

from support import needs

HERE = Path(__file__).parent
UV = (sys.executable, "-m", "uv", "--quiet")


class Environment:
    """The packages in requirements/<name>.txt, installed under .cache/."""

    def __init__(self, name):
        self.name = name
        self._requirements = HERE / "requirements" / f"{name}.txt"
        with needs.cache(f"library-{name}") as folder:
            self._programs = folder / "venv" / "bin"
            python = self._programs / "python"
            if not python.exists():
                subprocess.run([*UV, "venv", "--python", sys.executable, folder / "venv"], check=True)
            subprocess.run([*UV, "pip", "sync", "--python", python, self._requirements], check=True)

    def unpack_source(self, folder):
        """Unpack the library's source distribution, which holds its tests, and give its root."""
        [pin] = (line for line in self._requirements.read_text().split() if line.startswith(f"{self.name}=="))
        with needs.cache(f"library-{self.name}") as cache:
            downloads = cache / pin
            if not any(downloads.glob("*.tar.gz")):
                options = ["--quiet", "--no-deps", "--no-binary", self.name, "--dest", downloads]
                subprocess.run([sys.executable, "-m", "pip", "download", *options, pin], check=True)
        [archive] = downloads.glob("*.tar.gz")
        with tarfile.open(archive) as source:
            source.extractall(folder, filter="data")
        [root] = folder.iterdir()
        return root

    def run(self, *arguments, uri, password, cwd):
        """Run Python here. It inherits no variable, so it has no key to a hosted model."""
        address = uri.removeprefix("bolt://")
        variables = {
            "PATH": f"{self._programs}{os.pathsep}{os.defpath}",
            "HOME": str(cwd),
            "PYTHONPATH": str(HERE / "confinement"),
            "ONLY_ADDRESS": address,
            "GRAPHITI_TELEMETRY_ENABLED": "false",
            "LANGSMITH_TRACING": "false",
            "DISABLE_FALKORDB": "1",
            # Each library has its own names for these.
            "NEO4J_URI": uri,
            "NEO4J_URL": uri,
            "NEO4J_BOLT_URL": f"bolt://neo4j:{password}@{address}",
            "NEO4J_USER": "neo4j",
            "NEO4J_USERNAME": "neo4j",
            "NEO4J_PASSWORD": password,
        }
        return subprocess.run(
            [self._programs / "python", *arguments],
            env=variables,
            cwd=cwd,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
