"""`python -m nodespec`."""

import sys

from nodespec.cli import main

sys.exit(main())
