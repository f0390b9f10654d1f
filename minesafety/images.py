"""Pictures as bytes, turned into upright RGB pixels and back. It needs no Django, so the edge process uses it too."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
from PIL import ExifTags, Image, ImageOps

from minesafety.refusal import Refusal

FORMATS = ("JPEG", "PNG", "WEBP", "BMP", "TIFF")  # Pillow's others include some that run outside programs
PICTURE_SUFFIXES = (".jpg", ".jpeg", ".jfif", ".mpo", ".png", ".webp", ".bmp", ".tif", ".tiff")
MOST_PIXELS = 64_000_000
MOST_BYTES = 64 * 2**20
TOO_MANY_PIXELS = f"has more than the limit of {MOST_PIXELS // 10**6} megapixels."


@dataclass(frozen=True)
class Header:
    """A picture's size as it is seen, which is after any turn that its EXIF orientation asks for."""

    width: int
    height: int
    orientation: int  # EXIF's, 1 to 8; 1 is upright as stored
    format: str
    look: int  # a difference hash: 64 bits, of which pictures that look alike differ in few


def inspect(data: bytes, name: str = "The picture") -> Header:
    """Refuses all that `decode` would, at a fraction of the cost: a JPEG is read at an eighth of its size."""
    with _opened(data, name) as image:
        tag = image.getexif().get(ExifTags.Base.Orientation)
        # Pillow's TIFF reader does the turning itself, and gives the turned size.
        orientation = tag if isinstance(tag, int) and 1 <= tag <= 8 and image.format != "TIFF" else 1
        width, height = image.size[::-1] if orientation >= 5 else image.size
        image.draft("L", (9, 8))
        grey = np.asarray(_eight_bits(image).convert("L").resize((9, 8), Image.Resampling.BOX))
        look = int(np.packbits(grey[:, 1:] > grey[:, :-1]).view(">i8")[0])
        return Header(width, height, orientation, image.format or "", look)


def decode(data: bytes, name: str = "The picture", longest: int | None = None) -> np.ndarray:
    """Height × width × 3 of uint8. `longest` shrinks it, never enlarges it, and makes a large JPEG much quicker."""
    with _opened(data, name) as image:
        if longest and (scale := longest / max(image.size)) < 1:
            image.draft("RGB", (max(1, round(image.width * scale)), max(1, round(image.height * scale))))
        ImageOps.exif_transpose(image, in_place=True)
        upright = _on_white(_eight_bits(image))
        if longest:
            upright.thumbnail((longest, longest), Image.Resampling.BILINEAR)
        return np.array(upright)


def to_jpeg(pixels: np.ndarray, quality: int = 85) -> bytes:
    packed = io.BytesIO()
    Image.fromarray(pixels).save(packed, "JPEG", quality=quality)
    return packed.getvalue()


@contextmanager
def _opened(data: bytes, name: str) -> Iterator[Image.Image]:
    if len(data) > MOST_BYTES:
        raise Refusal(f"{name} is larger than the limit of {MOST_BYTES // 2**20} MB.")
    try:
        with Image.open(io.BytesIO(data), formats=FORMATS) as image:
            if image.width * image.height > MOST_PIXELS:
                raise Refusal(f"{name} {TOO_MANY_PIXELS}")
            yield image
    except Image.DecompressionBombError:
        raise Refusal(f"{name} {TOO_MANY_PIXELS}") from None
    except Image.UnidentifiedImageError:
        raise Refusal(f"{name} is not a JPEG, PNG, WebP, BMP or TIFF picture.") from None
    except (OSError, SyntaxError, ValueError, TypeError, EOFError) as error:  # Pillow's readers raise all of these
        raise Refusal(f"{name} is damaged or incomplete ({error}).") from None


def _on_white(image: Image.Image) -> Image.Image:
    """CAD programs export black lines on nothing, which would come out all black."""
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image.convert("RGB")


def _eight_bits(image: Image.Image) -> Image.Image:
    """Thermal cameras save 16 bits or floats. Pillow would clip them to white, so stretch them to the range in use."""
    if not image.mode.startswith(("I", "F")):
        return image
    values = np.nan_to_num(np.asarray(image, np.float32))
    return Image.fromarray(((values - values.min()) * (255 / (np.ptp(values) or 1))).astype(np.uint8))
