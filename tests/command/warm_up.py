"""Does once, in the process that is forked, the importing and compiling that each command would do again.

The steps are loaded only in a process of their own, which tells what that took. So each fork still defines them itself.
"""

import gc
import json
import re
import subprocess
import sys
from importlib import import_module
from unittest.mock import patch

from nodespec import ROOT, behave_loader
from tests.report.builders import render_html, report, result

IMPORTED_LATE = ["kubernetes.utils", "nodespec.commands.run", "support.report.metrics"]


def tell_of_the_steps():
    with patch("re.compile", wraps=re.compile) as compiler:
        behave_loader.load_steps(behave_loader.configure([]))
    patterns = [call.args for call in compiler.call_args_list if isinstance(call.args[0], str)]
    # Plain behave starts by forgetting the types of parameters, so the modules that define those stay unloaded.
    modules = [name for name in sys.modules if name.startswith("support.") and not name.endswith(".phrases")]
    print(json.dumps([modules, patterns]))


def warm_up():
    modules, patterns = json.loads(subprocess.check_output([sys.executable, "-m", __name__], cwd=ROOT))
    for name in (*IMPORTED_LATE, *modules):
        import_module(name)
    render_html(report(result("failed")))
    for arguments in patterns:
        re.compile(*arguments)
    gc.freeze()


if __name__ == "__main__":
    tell_of_the_steps()
else:
    warm_up()
