"""Generated stamps, and the ways in which pages restyle a picture."""

import io

import numpy as np
from PIL import Image, ImageDraw, ImageFont, ImageOps


def stamp(word="CONFIDENTIAL", ink="#c01020", paper="white"):
    picture = Image.new("RGB", (480, 160), paper)
    draw = ImageDraw.Draw(picture)
    draw.rounded_rectangle((8, 8, 471, 151), 20, outline=ink, width=10)
    draw.text((240, 80), word, ink, ImageFont.load_default(56), "mm", stroke_width=1)
    return picture


def scaled(picture, across, down=None):
    size = round(picture.width * across), round(picture.height * (down or across))
    return picture.resize(size, Image.Resampling.LANCZOS)


def hue_turned(picture):
    hue, *rest = picture.convert("HSV").split()
    return Image.merge("HSV", (hue.point(lambda each: (each + 100) % 256), *rest)).convert("RGB")


def compressed(picture):
    data = io.BytesIO()
    picture.save(data, "JPEG", quality=40)
    return Image.open(data)


RESTYLINGS = {
    "halved": lambda each: scaled(each, 0.5),
    "enlarged": lambda each: scaled(each, 2.3),
    "stretched": lambda each: scaled(each, 1.2, 0.8),
    "grey": lambda each: each.convert("L").convert("RGB"),
    "inverted": ImageOps.invert,
    "hue turned": hue_turned,
    "channels swapped": lambda each: Image.fromarray(np.asarray(each)[..., [2, 0, 1]]),
    "two inks": lambda each: ImageOps.colorize(each.convert("L"), "navy", "gold"),
    "faded": lambda each: Image.blend(each, Image.new("RGB", each.size, "white"), 0.7),
    "compressed": compressed,
    "small, grey and inverted": lambda each: ImageOps.invert(
        scaled(each, max(0.25, 32 / min(each.size))).convert("L")
    ).convert("RGB"),
}
