"""What heads a report for a customer."""

import base64
import io
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from pathlib import Path

from interturn.core.errors import InputError
from interturn.core.support.files import PathLike

LARGEST_LOGO_BYTES = 2_000_000


@dataclass(frozen=True)
class Details:
    """Each is plain text, and is left out of the report if empty."""

    motor: str = ""
    """In place of the nameplate's name."""
    customer: str = ""
    site: str = ""
    analyst: str = ""
    comments: str = ""
    logo: bytes | None = None
    """The content of a PNG, JPEG, GIF, WebP or SVG file."""
    tested: date | None = None
    """In place of the date that the recording states."""

    def __post_init__(self) -> None:
        _ = self.logo_address  # A bad logo is refused now, and not after the work.

    @cached_property
    def logo_address(self) -> str | None:
        """The logo as an image's source. There a browser runs none of an SVG's scripts, and follows no link."""
        if self.logo is None:
            return None
        return f"data:{_media_type(self.logo)};base64,{base64.b64encode(self.logo).decode()}"


def read_logo(path: PathLike) -> bytes:
    """Read an image for `Details`, no further than shows it to be too large."""
    try:
        with Path(path).open("rb") as stream:
            return stream.read(LARGEST_LOGO_BYTES + 1)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Give the path of an image.", "logo") from error


def _media_type(image: bytes) -> str:
    from PIL import Image  # It comes with matplotlib.

    if len(image) > LARGEST_LOGO_BYTES:
        raise InputError(f"The logo is over {LARGEST_LOGO_BYTES / 1e6:g} MB. Give a smaller image.", "logo")
    try:
        with Image.open(io.BytesIO(image), formats=("PNG", "JPEG", "GIF", "WEBP")) as opened:
            return Image.MIME[str(opened.format)].replace("mpo", "jpeg")
    except (OSError, Image.DecompressionBombError) as error:
        if b"<svg" in image and b"<html" not in image.lower():
            return "image/svg+xml"
        raise InputError("The logo is not an image that a browser shows. Give a PNG, JPEG or SVG.", "logo") from error
