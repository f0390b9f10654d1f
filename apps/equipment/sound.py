"""Recordings as bytes, turned into samples and back. It needs no Django."""

import io
import wave

import numpy as np

from minesafety.refusal import Refusal

# FFmpeg's other formats include playlists, which would have it open other files and addresses.
FORMATS = "wav,flac,mp3,ogg,mov,aac,asf,matroska"
OPENING = {"format_whitelist": FORMATS, "max_pixels": "36000000"}  # opening a file decodes any video in it too
SOUND_SUFFIXES = (".wav", ".flac", ".mp3", ".ogg", ".opus", ".m4a", ".aac", ".wma", ".webm")
LONGEST_SECONDS = 60  # of a longer recording, only the start is heard
RATES = range(4_000, 384_001)


def decode(data: bytes, name: str = "The recording") -> tuple[np.ndarray, int]:
    """Mono float32 samples, and how many of them make a second."""
    import av  # slow to import

    parts, count, rate = [], 0, 0
    try:
        with av.open(io.BytesIO(data), "r", options=OPENING, metadata_errors="ignore") as container:
            mono = av.AudioResampler("flt", "mono")
            for frame in container.decode(audio=0):
                parts += [each.to_ndarray()[0] for each in mono.resample(frame)]
                count, rate = count + frame.samples, frame.sample_rate
                if count >= LONGEST_SECONDS * rate or rate not in RATES:
                    break
    except (av.FFmpegError, IndexError, ValueError):
        raise Refusal(f"{name} is not a WAV, FLAC, MP3, Ogg or M4A recording, or it is damaged.") from None
    if not parts or rate not in RATES or count < rate / 4:
        raise Refusal(f"{name} must hold at least a quarter of a second of sound, at 4 to 384 kHz.")
    return np.nan_to_num(np.concatenate(parts)), rate


def to_wav(samples: np.ndarray, rate: int) -> bytes:
    packed = io.BytesIO()
    with wave.open(packed, "wb") as file:
        file.setparams((1, 2, rate, len(samples), "NONE", ""))
        file.writeframes((np.clip(samples, -1, 1) * 32767).astype("<i2").tobytes())
    return packed.getvalue()
