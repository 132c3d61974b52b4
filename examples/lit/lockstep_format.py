"""A test format for lit, which executes the code of each llc RUN line in place of matching its text."""
import subprocess
from typing import Any

import lit.formats  # type: ignore[import]
import lit.Test  # type: ignore[import]

RESULTS = {0: lit.Test.PASS, 1: lit.Test.FAIL, 3: lit.Test.UNSUPPORTED}


class Lockstep(lit.formats.FileBasedTest):  # type: ignore[misc]
    def __init__(self, command: list[str]) -> None:
        self.command = command

    def execute(self, test: Any, _settings: Any) -> Any:
        done = subprocess.run([*self.command, test.getSourcePath()], stdout=subprocess.PIPE,
                              stderr=subprocess.STDOUT, text=True, errors="replace")
        return lit.Test.Result(RESULTS.get(done.returncode, lit.Test.UNRESOLVED), done.stdout)
