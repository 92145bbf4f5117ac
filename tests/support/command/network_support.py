"""Servers on the loopback address: HTTPS with a private CA, a proxy, and a camera."""

import contextlib
import functools
import http.server
import os
import re
import select
import socket
import socketserver
import ssl
import struct
import subprocess
import threading

NO_PROXY = {key: value for key, value in os.environ.items() if not key.lower().endswith("_proxy")}


def make_certificate(folder, name, host=None, issuer=None):
    """NAME.pem and NAME.key: a CA's, or with a host, a server's."""
    command = [
        "openssl",
        "req",
        "-x509",
        "-nodes",
        "-newkey",
        "ec",
        "-pkeyopt",
        "ec_paramgen_curve:P-256",
        "-days",
        "2",
    ]
    command += ["-subj", f"/CN={name}", "-keyout", f"{name}.key", "-out", f"{name}.pem"]
    if host:
        command += ["-CA", f"{issuer}.pem", "-CAkey", f"{issuer}.key", "-addext", f"subjectAltName=DNS:{host}"]
        command += ["-addext", "basicConstraints=CA:FALSE"]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)


class Server(socketserver.ThreadingTCPServer):
    daemon_threads = True
    tls = None

    def finish_request(self, request, address):
        with contextlib.suppress(OSError), self.tls.wrap_socket(request, True) if self.tls else request as connection:
            super().finish_request(connection, address)


@contextlib.contextmanager
def serving(handler, certificate=None, **attributes):
    """The server, with its `port`, and `asked` for its handlers to note requests in."""
    with Server(("127.0.0.1", 0), handler) as server:
        vars(server).update(attributes, port=server.server_address[1], asked=[])
        if certificate:
            server.tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            server.tls.load_cert_chain(certificate.with_suffix(".pem"), certificate.with_suffix(".key"))
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


class Files(http.server.SimpleHTTPRequestHandler):
    """/to/PORT/NAME redirects to that HTTPS server."""

    def do_GET(self):
        self.server.asked.append(self.path)
        if not (target := re.fullmatch(r"/to/(\d+)/(.*)", self.path)):
            return super().do_GET()
        self.send_response(302)
        self.send_header("Location", f"https://localhost:{target[1]}/{target[2]}")
        return self.end_headers()

    def log_message(self, *_):
        pass


def files(folder, certificate=None):
    return serving(functools.partial(Files, directory=folder), certificate)


class Proxy(socketserver.StreamRequestHandler):
    """Tunnels every CONNECT to the loopback port `server.target`."""

    rbufsize = 0

    def handle(self):
        self.server.asked.append(self.rfile.readline().decode())
        while self.rfile.readline().strip():
            pass
        with socket.create_connection(("127.0.0.1", self.server.target)) as far:
            self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
            other = {far: self.request, self.request: far}
            while data := (ready := select.select(other, [], [])[0][0]).recv(1 << 16):
                other[ready].sendall(data)


class Greeting(socketserver.BaseRequestHandler):
    """Notes the first bytes that a client sends, and hangs up."""

    def handle(self):
        if data := self.request.recv(1):
            self.server.asked.append(data)


class Stream(socketserver.BaseRequestHandler):
    """Sends `server.data`, and then nothing, with the connection open."""

    def handle(self):
        self.request.sendall(self.server.data)
        self.server.asked.append("sent")
        self.request.recv(1)


class Camera(socketserver.StreamRequestHandler):
    """RTSP over TCP. It sends `server.frames`, each a list of H.264 NAL units, and then nothing."""

    SDP = "v=0\r\no=- 0 0 IN IP4 127.0.0.1\r\ns=-\r\nt=0 0\r\nm=video 0 RTP/AVP 96\r\na=rtpmap:96 H264/90000\r\n"

    def handle(self):
        while request := "".join(iter(lambda: self.rfile.readline().decode("latin-1").strip() + "\n", "\n")):
            method = re.search(r"([A-Z_]+) rtsp://", request)[1]
            self.server.asked.append(method)
            status = "461 Unsupported Transport" if method == "SETUP" and "TCP" not in request else "200 OK"
            body = self.SDP if method == "DESCRIBE" else ""
            headers = [re.search(r"CSeq: \d+", request)[0], "Session: 1", f"Content-Length: {len(body)}"]
            headers += ["Transport: RTP/AVP/TCP;unicast;interleaved=0-1"] * (method == "SETUP")
            self.wfile.write("\r\n".join([f"RTSP/1.0 {status}", *headers, "", body]).encode())
            if method == "PLAY":
                self.play()

    def play(self):
        units = [(i, unit, unit is frame[-1]) for i, frame in enumerate(self.server.frames) for unit in frame]
        for number, (index, unit, last) in enumerate(units):
            packet = struct.pack(">BBHII", 0x80, last << 7 | 96, number, 3600 * index, 1) + unit
            self.wfile.write(struct.pack(">cBH", b"$", 0, len(packet)) + packet)
        self.server.asked.append("sent")
