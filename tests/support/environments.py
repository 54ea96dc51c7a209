"""A new virtual environment with cuferry in it."""

import shutil
import sys
import venv

from support import build, hosts, packages

OPERATIONS = build.ROOT / "tests" / "install" / "operations.py"


class Environment:
    def __init__(self, folder, requirement):
        venv.create(folder, symlinks=True)
        self.folder, self.python = folder, folder / "bin" / "python"
        pip = [sys.executable, "-m", "pip", "--python", self.python, "install", "--no-compile", requirement]
        hosts.run(pip, env=packages.environment(), cwd=folder)
        (self.package,) = folder.glob("lib/*/site-packages/cuferry")

    def assert_works(self):
        shutil.copy(OPERATIONS, self.folder)
        for back_end, device in packages.DEVICES.items():
            printed = self.run([self.python, OPERATIONS.name, packages.SAXPY], back_end)
            assert printed.splitlines() == [str(self.package), packages.VERSION, device]
        assert "GPU 0: ok" in self.run([self.folder / "bin" / "cuferry-info"], "sim")
        assert (self.package / "py.typed").exists()

    def run(self, command, back_end):
        return hosts.run(command, env=packages.environment(back_end), cwd=self.folder)
