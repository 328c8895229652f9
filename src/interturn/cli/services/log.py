"""The log of a command that runs until it is stopped."""

import logging
import time


def log_to_stderr() -> None:
    formatter = logging.Formatter("%(asctime)s %(levelname)s %(message)s", "%Y-%m-%dT%H:%M:%SZ")
    formatter.converter = time.gmtime
    handler = logging.StreamHandler()
    handler.setFormatter(formatter)
    # Libraries stay at WARNING: below that, httpx logs each webhook's URL.
    logging.basicConfig(handlers=[handler], level=logging.WARNING)
    logging.getLogger("interturn").setLevel(logging.INFO)
