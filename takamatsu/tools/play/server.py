"""Serving the page on the loopback address, until Ctrl-C."""

import logging
import os
import socket
import webbrowser

from waitress import create_server

from takamatsu.errors import InputError
from takamatsu.game.game import Game
from takamatsu.tools.play.app import MAX_REQUEST, make_app
from takamatsu.tools.play.person import adviser
from takamatsu.tools.play.sitting import Sitting

log = logging.getLogger("takamatsu")


def serve(sitting: Sitting, port: int, opens_browser: bool) -> None:
    app = make_app(sitting)
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        raise InputError(
            f"--port {port}: cannot be used ({os.strerror(error.errno or 0)}). Give another, or 0."
        ) from None
    server = create_server(app, sockets=[listener], max_request_body_size=MAX_REQUEST)
    adviser().choose(Game().view())  # compiled now, so that the first hint is quick
    address = f"http://127.0.0.1:{server.effective_port}/"
    log.info("Play at %s and stop with Ctrl-C.", address)
    if opens_browser:
        webbrowser.open(address)
    server.run()
