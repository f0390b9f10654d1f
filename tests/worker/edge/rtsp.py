"""Just enough of an RTSP camera, on loopback: H.264 over the control connection (RFC 2326, RFC 6184)."""

import re
import socketserver
import struct
import threading
import time
from contextlib import contextmanager, suppress
from fractions import Fraction

import av

from tests.fire.scenes import scene

RATE = 25
DESCRIPTION = "v=0\r\ns=test\r\nt=0 0\r\nm=video 0 RTP/AVP 96\r\na=rtpmap:96 H264/90000\r\na=control:video\r\n"
ANSWERS = {
    "DESCRIBE": f"Content-Type: application/sdp\r\nContent-Length: {len(DESCRIPTION)}\r\n\r\n{DESCRIPTION}",
    "SETUP": "Session: 1\r\nTransport: RTP/AVP/TCP;unicast;interleaved=0-1\r\n\r\n",
}


def key_frame():
    """The units of a frame that decodes alone."""
    encoder = av.CodecContext.create("libx264", "w")
    encoder.width, encoder.height, encoder.pix_fmt, encoder.time_base = 96, 64, "yuv420p", Fraction(1, RATE)
    encoder.options = {"tune": "zerolatency", "profile": "baseline", "threads": "1"}
    packets = encoder.encode(av.VideoFrame.from_ndarray(scene(True), format="rgb24")) + encoder.encode(None)
    return [unit for unit in re.split(b"\0{2,3}\1", b"".join(map(bytes, packets))) if unit]


class Session(socketserver.StreamRequestHandler):
    """Sends a second and a half of flames, and hangs up."""

    def handle(self):
        while request := b"".join(iter(lambda: self.rfile.readline().strip(b"\r\n") or b"", b"")).decode():
            method, number = re.match("[A-Z_]+", request)[0], re.search(r"CSeq: (\d+)", request)[1]
            self.wfile.write((f"RTSP/1.0 200 OK\r\nCSeq: {number}\r\n" + ANSWERS.get(method, "\r\n")).encode())
            if method == "PLAY":
                self.server.plays += 1
                with suppress(OSError):
                    return self.play()

    def play(self):
        units = key_frame()
        for frame in range(int(1.5 * RATE)):
            for index, unit in enumerate(units):
                kind = 96 | 128 * (index == len(units) - 1)
                packet = struct.pack(">BBHII", 0x80, kind, frame * len(units) + index, frame * 90_000 // RATE, 1) + unit
                self.wfile.write(b"$\0" + struct.pack(">H", len(packet)) + packet)
            time.sleep(1 / RATE)


@contextmanager
def rtsp_camera():
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Session) as server:
        server.daemon_threads, server.plays = True, 0
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
