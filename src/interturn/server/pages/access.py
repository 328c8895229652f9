"""Who may open which page, and which pages take files. The checkpoint asks before a request's body is read."""

import re
from typing import Literal

from interturn.server.protection.guards import SAFE_METHODS

Needed = Literal["public", "read", "operator", "admin"]
_TAKES_FILES = re.compile(r"/diagnose|/setup/import|/motors/[^/]+/upload")
# These pages only lead to a change, so they ask for its token before anything is typed into them.
_ADMINS_FORMS = re.compile(r"/setup(/.*)?|/motors/[^/]+/(edit|remove|upload|rewind|renew|undo)|/quarantine/\d+/dismiss")
_OPERATORS_FORMS = re.compile(r"/alarms/\d+/[a-z]+")


def needed_scope(method: str, path: str) -> Needed:
    """Return the least that a request for a page must be allowed. `path` is escaped."""
    if path in ("/sign-in", "/sign-out", "/first-token") or path.startswith("/static/"):
        return "public"
    if _OPERATORS_FORMS.fullmatch(path):
        return "operator"
    if _ADMINS_FORMS.fullmatch(path):
        return "admin"
    return "read" if method in SAFE_METHODS or path == "/diagnose" else "admin"  # A diagnosis stores nothing.


def takes_files(path: str) -> bool:
    """Say whether a page's form may be as large as an upload."""
    return bool(_TAKES_FILES.fullmatch(path))
