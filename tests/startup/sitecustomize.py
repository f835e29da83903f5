"""Python runs this in each process that a test starts, where fresh seeds must repeat too."""

import os
import random
import secrets

secrets.randbelow = random.Random(os.environ.get("PYTEST_CURRENT_TEST", "")).randrange
