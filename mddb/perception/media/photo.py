"""Still pictures as displayed: upright, in sRGB, and on white where they are transparent."""

from __future__ import annotations

import io
import math
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

import numpy as np
import pillow_heif
from PIL import ExifTags, Image, ImageCms, ImageOps, UnidentifiedImageError

from mddb.errors import MediaError
from mddb.perception.media.sizes import check_pixels, fitted

if TYPE_CHECKING:
    from mddb.model.steps import Pixels

pillow_heif.register_heif_opener()

# Pillow also knows formats that are not photos, and runs Ghostscript for one of them.
_FORMATS = ("JPEG", "PNG", "GIF", "BMP", "TIFF", "WEBP", "AVIF", "HEIF", "JPEG2000", "PPM", "PSD")
_TAGS = {
    "camera_make": ExifTags.Base.Make,
    "camera_model": ExifTags.Base.Model,
    "lens": ExifTags.Base.LensModel,
    "artist": ExifTags.Base.Artist,
    "copyright": ExifTags.Base.Copyright,
    "description": ExifTags.Base.ImageDescription,
    "iso": ExifTags.Base.ISOSpeedRatings,
    "exposure_time": ExifTags.Base.ExposureTime,
    "f_number": ExifTags.Base.FNumber,
    "focal_length": ExifTags.Base.FocalLength,
}


class Photo:
    """A picture file, or a TIFF file of several pages."""

    def __init__(self, path: Path) -> None:
        self.path = path
        with _opened(path) as image:
            self.format = str(image.format).lower()
            self.animated = self.format in ("gif", "png", "webp") and _frames(image) > 1
            self.pages = _pages(image) if self.format == "tiff" else [0]
            self.exif = _exif(image)

    @classmethod
    def recognise(cls, path: Path) -> Photo | None:
        try:
            return cls(path)
        except MediaError as error:
            if isinstance(error.__cause__, UnidentifiedImageError):
                return None
            raise

    def picture(self, page: int, longest: int) -> tuple[Pixels, tuple[int, int]]:
        """A page, counted from 0, with no side longer than `longest`; and its full size."""
        try:
            return self._picture(self.path, page, longest)
        except MediaError:
            if self.format != "jpeg":
                raise
            # Viewers show a JPEG that lacks only its closing mark. What else is missing turns grey.
            closed = io.BytesIO(self.path.read_bytes() + b"\xff\xd9")
            pixels, size = self._picture(closed, page, longest)
            if np.isclose(pixels[[0, 0, -1, -1], [0, -1, 0, -1]], 128, atol=2).all(1).any():
                raise
            return pixels, size

    def _picture(
        self, file: Path | IO[bytes], page: int, longest: int
    ) -> tuple[Pixels, tuple[int, int]]:
        with _opened(file) as image:
            if self.format == "tiff":
                image.seek(self.pages[page])
                check_pixels(image.width * image.height)
                image.load()  # This turns a TIFF upright, and drops its orientation.
            width, height = image.size
            image.draft(None, fitted(width, height, longest))
            if image.getexif().get(ExifTags.Base.Orientation) in (5, 6, 7, 8):
                width, height = height, width
            ImageOps.exif_transpose(image, in_place=True)
            small = _eight_bit(image).resize(
                fitted(width, height, longest), Image.Resampling.BICUBIC, reducing_gap=3
            )
            return np.array(_srgb(small, image.info.get("icc_profile"))), (width, height)


@contextmanager
def _opened(file: Path | IO[bytes]) -> Iterator[Image.Image]:
    Image.init()
    try:
        with Image.open(file, formats=[each for each in _FORMATS if each in Image.OPEN]) as image:
            check_pixels(image.width * image.height)
            yield image
    except MediaError:
        raise
    except Image.DecompressionBombError as error:  # Workers turn that guard off for ours.
        raise MediaError(f"it is past the limit of PIL.Image.MAX_IMAGE_PIXELS: {error}") from error
    except Exception as error:  # Each of Pillow's decoders has its own way of failing.
        cause = getattr(error, "strerror", None) or f"cannot be decoded: {error}"
        raise MediaError(cause) from error


def _frames(image: Image.Image) -> int:
    return int(getattr(image, "n_frames", 1))


def _pages(image: Image.Image) -> list[int]:
    """The pictures of a TIFF file that are not previews or masks of others."""
    pages = []
    for frame in reversed(range(_frames(image))):
        image.seek(frame)
        if not image.getexif().get(ExifTags.Base.NewSubfileType, 0) & 0b101:
            pages.append(frame)
    return pages[::-1] or [0]


def _eight_bit(image: Image.Image) -> Image.Image:
    if image.mode == "F" or image.mode.startswith("I"):
        values = np.nan_to_num(np.asarray(image, np.float32))
        white = max(float(values.max()), 1.0 if image.mode == "F" else 65535.0)
        return Image.fromarray(np.rint(values.clip(0) * (255 / white)).astype(np.uint8))
    if image.has_transparency_data:
        paper = Image.new("RGBA", image.size, "white")
        return Image.alpha_composite(paper, image.convert("RGBA")).convert("RGB")
    return image if image.mode in ("RGB", "L", "CMYK") else image.convert("RGB")


def _srgb(image: Image.Image, profile: bytes | None) -> Image.Image:
    if profile and image.mode != "L":
        # Viewers ignore a profile that is damaged or meant for another kind of picture.
        with suppress(ImageCms.PyCMSError, OSError):
            source = ImageCms.ImageCmsProfile(io.BytesIO(profile))
            if "sRGB" not in (source.profile.profile_description or ""):
                srgb = ImageCms.createProfile("sRGB")
                return ImageCms.profileToProfile(image, source, srgb, outputMode="RGB") or image
    return image.convert("RGB")


def _exif(image: Image.Image) -> dict[str, Any]:
    """The tags that people search by, as plain values."""
    exif = image.getexif()
    tags = {**exif, **exif.get_ifd(ExifTags.IFD.Exif)}
    found = {name: _plain(tags.get(tag)) for name, tag in _TAGS.items()}
    taken = _plain(tags.get(ExifTags.Base.DateTimeOriginal) or tags.get(ExifTags.Base.DateTime))
    with suppress(ValueError):
        found["taken"] = datetime.strptime(str(taken), "%Y:%m:%d %H:%M:%S").isoformat()
    gps = exif.get_ifd(ExifTags.IFD.GPSInfo)
    for name, tag in (
        ("latitude", ExifTags.GPS.GPSLatitude),
        ("longitude", ExifTags.GPS.GPSLongitude),
    ):
        with suppress(KeyError, TypeError, ValueError):
            degrees = sum(float(part) / 60**place for place, part in enumerate(gps[tag]))
            sign = -1 if gps.get(tag - 1) in ("S", "W") else 1
            found[name] = _plain(sign * degrees)
    return {name: value for name, value in found.items() if value is not None}


def _plain(value: Any) -> str | float | None:
    if isinstance(value, tuple):
        value = value[0] if value else None
    if isinstance(value, str):
        # Pillow reads tags as Latin-1, though most cameras and editors write UTF-8.
        with suppress(UnicodeError):
            value = value.encode("latin-1").decode()
        return str(value).partition("\0")[0].strip() or None
    if value is None or isinstance(value, bytes):
        return None
    if isinstance(value, int):
        return value
    return round(float(value), 6) if math.isfinite(value) else None
