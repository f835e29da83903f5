"""Serving the page on the loopback address, until Ctrl-C."""

import logging
import os
import socket
import webbrowser
from threading import Thread

from waitress import create_server

from takamatsu.errors import InputError
from takamatsu.game.game import Game
from takamatsu.tools.play.app import MAX_REQUEST, make_app
from takamatsu.tools.play.host import Host
from takamatsu.tools.play.sitting import Sitting
from takamatsu.tools.review.judge import judge_for

log = logging.getLogger("takamatsu")


def serve(sitting: Sitting, port: int, opens_browser: bool) -> None:
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        raise InputError(
            f"--port {port}: cannot be used ({os.strerror(error.errno or 0)}). Give another, or 0."
        ) from None
    host = Host(sitting, port=listener.getsockname()[1])
    server = create_server(make_app(host), sockets=[listener], max_request_body_size=MAX_REQUEST)
    # Compiled meanwhile, so that the first hint is quick.
    Thread(target=lambda: judge_for(Game(), None, 0).hints(Game().view(), 1), daemon=True).start()
    address = f"http://127.0.0.1:{server.effective_port}/"
    log.info("Play at %s and stop with Ctrl-C.", address)
    if opens_browser:
        # A browser for the terminal does not return, and needs the server to answer.
        Thread(target=webbrowser.open, args=(address,), daemon=True).start()
    try:
        server.run()
    finally:
        host.close()
