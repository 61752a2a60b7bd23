"""Serves ClickHouse's real engine over as much of its HTTP interface as Hopline uses. For local runs only.

Usage: clickhouse_server.py PORT FOLDER
"""

import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Lock
from urllib.parse import parse_qs, urlsplit

from chdb.session import Session

SESSION = Session(sys.argv[2])
ONE_AT_A_TIME = Lock()


def run(parameters: dict[str, list[str]], body: bytes) -> bytes:
    """A query comes as the body, or in the URL with the rows to insert as the body."""
    query = parameters.get("query", [""])[0]
    if query and body:
        statement, _, row_format = query.rpartition(" FORMAT ")
        with SESSION.send_insert(statement, row_format) as insert:
            insert.append(body)
            insert.finish()
        return b""
    result = SESSION.query(query or body.decode(), parameters.get("default_format", ["TabSeparated"])[0])
    return bytes(result.bytes())


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self) -> None:
        body = self.read_body()
        try:
            with ONE_AT_A_TIME:
                status, answer = 200, run(parse_qs(urlsplit(self.path).query), body)
        except RuntimeError as error:
            status, answer = 500, str(error).encode()
        self.send_response_only(status)
        self.send_header("Content-Length", str(len(answer)))
        self.end_headers()
        self.wfile.write(answer)

    do_GET = do_POST

    def read_body(self) -> bytes:
        if self.headers["Transfer-Encoding"] != "chunked":
            return self.rfile.read(int(self.headers["Content-Length"] or 0))
        chunks = []
        while size := int(self.rfile.readline(), 16):
            chunks.append(self.rfile.read(size))
            self.rfile.readline()
        self.rfile.readline()
        return b"".join(chunks)


ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Handler).serve_forever()
