"""Generated video, sound and pictures with known answers."""

from fractions import Fraction

import av
import numpy as np
from PIL import Image, ImageDraw

RED, GREEN, BLUE, YELLOW = (220, 30, 30), (30, 180, 60), (30, 60, 220), (230, 220, 40)


def flat(colour, size=(160, 120)):
    """A picture of one colour. Sizes are width by height."""
    return np.full((size[1], size[0], 3), colour, np.uint8)


def corners(size=(160, 120)):
    """Red at the top left, then green, blue and yellow in reading order."""
    half = size[0] // 2, size[1] // 2
    rows = [[flat(RED, half), flat(GREEN, half)], [flat(BLUE, half), flat(YELLOW, half)]]
    return np.vstack([np.hstack(row) for row in rows])


def corner_colours(picture):
    """The colours in the middle of the four quarters, in the order of `corners`."""
    height, width = picture.shape[:2]
    return np.array([picture[y * height // 4, x * width // 4] for y in (1, 3) for x in (1, 3)], int)


def numbered(number, size=(160, 120)):
    """A picture that shows a number below 1,024 as stripes, for `number_in` to read."""
    bits = np.array([number >> place & 1 for place in range(10)])
    row = np.where(bits[np.arange(size[0]) * 10 // size[0]], 220, 30)
    return np.ascontiguousarray(
        np.broadcast_to(row[None, :, None], (size[1], size[0], 3)), np.uint8
    )


def number_in(picture):
    height, width = picture.shape[:2]
    stripes = [picture[height // 2, (2 * place + 1) * width // 20, 1] for place in range(10)]
    return sum(1 << place for place, value in enumerate(stripes) if value > 125)


def scenery(seed, size=(160, 120)):
    """A picture of shapes on clouds of colour, unlike that of any other seed."""
    random = np.random.default_rng(seed)
    clouds = random.uniform(40, 200, 3) + random.normal(0, 35, (4, 5, 1))
    clouds = (clouds + random.normal(0, 12, (4, 5, 3))).clip(0, 255).astype(np.uint8)
    image = Image.fromarray(clouds).resize(size, Image.Resampling.BICUBIC)
    draw = ImageDraw.Draw(image)
    for _ in range(round(24 * size[0] / size[1])):
        x, y = random.uniform(0, size)
        width, height = random.uniform(0.03, 0.25, 2) * size[1]
        shape = draw.ellipse if random.random() < 0.5 else draw.rectangle
        colour = tuple(random.integers(15, 230, 3).tolist())
        shape((x - width / 2, y - height / 2, x + width / 2, y + height / 2), fill=colour)
    return np.array(image)


def shot(seed, count, size=(160, 120), pan=0.0):
    """`count` frames of scenery, under a camera that pans by `pan` pixels a frame."""
    wide = scenery(seed, (size[0] + int(pan * count), size[1]))
    return [wide[:, int(pan * at) :][:, : size[0]].copy() for at in range(count)]


def dissolve(before, after, count):
    """Two runs of frames, joined so that `count` of each are blended."""
    weights = np.arange(1, count + 1) / (count + 1)
    pairs = zip(before[-count:], after[:count], weights, strict=True)
    blend = [np.rint(a * (1 - weight) + b * weight).astype(np.uint8) for a, b, weight in pairs]
    return [*before[:-count], *blend, *after[count:]]


def tone(seconds, hertz=440.0, rate=16_000, level=0.5):
    """Samples of a sine wave."""
    times = np.arange(round(seconds * rate)) / rate
    return (level * np.sin(2 * np.pi * hertz * times)).astype(np.float32)


def write_sound(path, samples, rate=16_000, codec="pcm_s16le", format=None):
    """Write mono samples, and return the path."""
    with av.open(str(path), "w", format=format) as container:
        stream = container.add_stream(codec, rate, layout="mono")
        container.mux(_sound_packets(stream, samples, rate, 0))
    return path


def write_video(
    path,
    frames,
    fps=25,
    *,
    codec="libx264",
    format=None,
    times=None,
    sound=None,
    rate=16_000,
    sound_start=0.0,
    sound_codec="aac",
    rotation=0,
    mirrored=False,
    pixel_aspect=None,
    pixel_format="yuv420p",
    options=None,
    container_options=None,
    tags=None,
):
    """Write RGB arrays (or `av.VideoFrame`s) as a video, and return the path.

    `times` gives each frame's own time in seconds. `rotation` is the flag's, anticlockwise.
    """
    frames = iter(frames)
    with av.open(str(path), "w", format=format, options=container_options or {}) as container:
        container.metadata.update(tags or {})
        defaults = {"libx264": {"crf": "18", "preset": "veryfast"}}.get(codec, {})
        stream = container.add_stream(codec, Fraction(fps), options=defaults | (options or {}))
        frame = _video_frame(next(frames))
        context = stream.codec_context
        context.width, context.height, context.pix_fmt = frame.width, frame.height, pixel_format
        context.color_trc, context.color_primaries = frame.color_trc, frame.color_primaries
        context.colorspace = 5 if frame.format.is_rgb else frame.colorspace  # 5 is BT.601.
        context.thread_count = 1
        if codec not in ("libx264", "libsvtav1"):
            context.bit_rate = 20 * frame.width * frame.height
        context.time_base = tick = 1 / Fraction(fps) if times is None else Fraction(1, 1000)
        if pixel_aspect:
            context.sample_aspect_ratio = Fraction(pixel_aspect)
        if rotation or mirrored:
            stream.set_display_rotation(rotation, hflip=mirrored)
        if sound is not None:
            track = container.add_stream(sound_codec, rate, layout="mono")
            container.mux(_sound_packets(track, sound, rate, sound_start))
        number = 0
        while frame is not None:
            frame.time_base = tick
            frame.pts = number if times is None else round(times[number] * 1000)
            container.mux(stream.encode(frame))
            frame, number = _video_frame(next(frames, None)), number + 1
        container.mux(stream.encode(None))
    return path


def remux(path, *parts):
    """Put the streams of several files, such as a video and its subtitles, in one."""
    with av.open(str(path), "w") as container:
        sources = [av.open(str(part)) for part in parts]
        copies = [[container.add_stream_from_template(s) for s in each.streams] for each in sources]
        for source, streams in zip(sources, copies, strict=True):
            with source:
                for packet in source.demux():
                    if packet.size:
                        packet.stream = streams[packet.stream_index]
                        container.mux(packet)
    return path


def _video_frame(frame):
    if isinstance(frame, np.ndarray):
        return av.VideoFrame.from_ndarray(np.ascontiguousarray(frame), format="rgb24")
    return frame


def _sound_packets(stream, samples, rate, start):
    frame = av.AudioFrame.from_ndarray(np.asarray(samples, np.float32)[None], "flt", "mono")
    frame.sample_rate, frame.time_base, frame.pts = rate, Fraction(1, rate), round(start * rate)
    return [*stream.encode(frame), *stream.encode(None)]
