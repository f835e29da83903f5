"""The web server of `play --web`, with its routes and the guards around them."""

import logging
import os
import socket
import webbrowser
from functools import partial
from threading import Thread
from typing import Annotated, Any, TypeVar

from flask import Flask, Response, request
from pydantic import Field
from waitress import create_server
from werkzeug.exceptions import Forbidden, HTTPException

from takamatsu.errors import InputError, RunError, one_line, printable
from takamatsu.game.game import Game
from takamatsu.game.move import Move
from takamatsu.pages.documents import template
from takamatsu.pages.rulebook import rulebook
from takamatsu.plugins.entrants import built_in
from takamatsu.rules import notice, player_counts
from takamatsu.schema import Model, validate
from takamatsu.tools.play import live_game
from takamatsu.tools.play.live_game import Job, LiveGame, MovedOn
from takamatsu.tools.play.series import GameSeries
from takamatsu.tools.review.judge import judge_for

log = logging.getLogger("takamatsu")

_MAX_REQUEST = 64 << 10
_LEVELS = {
    "greedy": "beginner",
    "heuristic": "casual",
    "lookahead": "club player",
    "neural": "strong",
    "expert": "expert",
}
_PATIENCE = 0.3  # seconds that a request waits for a job, before it tells how far that has come
_CONTENT_SECURITY_POLICY = (
    "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; "
    "img-src data:; connect-src 'self'; frame-ancestors 'none'"
)


class _Request(Model):
    version: int  # of the state that the page showed


class _NewGame(_Request):
    opponents: Annotated[tuple[int, ...], Field(min_length=1, max_length=4)]  # menu indexes
    seat: int


class _Seat(_Request):
    seat: int | None = None  # by default the one to move


class _Group(_Request):
    origin: str
    group: dict[str, int]
    at: int | None = None  # the number of a move of a finished game that is tried again


class _Move(_Group):
    destination: str

    @property
    def move(self) -> Move:
        return Move(self.origin, self.destination, self.group)


class _Earlier(_Request):
    at: int


Asked = TypeVar("Asked", bound=_Request)


def serve(series: GameSeries, port: int, opens_browser: bool) -> None:
    """Serve the page on the loopback address, until Ctrl-C."""
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        raise InputError(
            f"--port {port}: cannot be used ({os.strerror(error.errno or 0)}). Give another, or 0."
        ) from None
    live = LiveGame(series, port=listener.getsockname()[1])
    server = create_server(_make_app(live), sockets=[listener], max_request_body_size=_MAX_REQUEST)
    Thread(target=_compile_the_coach, daemon=True).start()
    address = f"http://127.0.0.1:{server.effective_port}/"
    log.info("Play at %s and stop with Ctrl-C.", address)
    if opens_browser:
        # A browser for the terminal does not return, and needs the server to answer.
        Thread(target=webbrowser.open, args=(address,), daemon=True).start()
    try:
        server.run()
    finally:
        live.close()


def _compile_the_coach() -> None:
    """Compute a hint and discard it, so that numba compiles its code before the first real one."""
    game = Game()
    judge_for(game, None, 0).hints(game.view(), 1)


def _make_app(live: LiveGame) -> Flask:
    app = Flask(__name__, static_folder=None)
    app.config.update(MAX_CONTENT_LENGTH=_MAX_REQUEST, TRUSTED_HOSTS=["127.0.0.1", "localhost"])
    app.json.sort_keys = False  # type: ignore[attr-defined]
    app.add_url_rule("/", "page", lambda: _page(live))
    app.add_url_rule("/state", "state", lambda: live.state)
    _add_changes(app, live)
    _add_questions(app, live)
    _add_guards(app)
    return app


def _page(live: LiveGame) -> str:
    series = live.series
    labels = [one_line(entrant.label) for entrant in series.named]
    labels += [name if name == level else f"{level} ({name})" for name, level in _LEVELS.items()]
    setup = {
        "server": live.state["server"],
        "menu": labels,
        "named": len(series.named),
        "players": series.players,
        "seat": series.seat,
        "rules": {
            players: [one_line(text) for text in rulebook(series.rules, players)]
            for players in player_counts([series.rules])
        },
    }
    page = template("tools/play/templates/play.html")
    return page.render(title="Takamatsu", setup=setup, notice=notice(series.rules))


def _read(form: type[Asked]) -> Asked:
    return validate(form, request.get_json(), "The request")


def _add_changes(app: Flask, live: LiveGame) -> None:
    """Add the routes that change the game, such as move and undo. Each returns the new state."""
    series = live.series
    menu = [*series.named, *map(built_in, _LEVELS)]

    @app.post("/do/new")
    def new_game() -> Any:
        asked = _read(_NewGame)
        if not set(asked.opponents) <= set(range(len(menu))):
            raise InputError("That opponent is not on the menu.")
        opponents = [menu[index] for index in asked.opponents]
        with live.change(version=None):
            series.begin(len(opponents) + 1, opponents, asked.seat)
        return live.state

    @app.post("/do/move")
    def move() -> Any:
        asked = _read(_Move)
        with live.change(asked.version):
            live.table.play(asked.move)
        return live.state

    @app.post("/do/undo")
    def undo() -> Any:
        with live.change(_read(_Request).version):
            live.table.undo()
        return live.state

    @app.post("/do/opponent")
    def ask_opponent_again() -> Any:
        with live.change(_read(_Request).version):
            if not live.table.waits_for_opponent:
                raise InputError("No opponent is to move.")
        return live.state

    @app.post("/do/replace")
    def replace_opponent() -> Any:
        asked = _read(_Seat)
        with live.change(asked.version):
            live.table.replace_opponent(live.table.game.seat if asked.seat is None else asked.seat)
        return live.state

    @app.post("/do/retry")
    def play_on_from() -> Any:
        asked = _read(_Earlier)
        with live.change(asked.version):
            series.play_on_from(live.table, asked.at)
        return live.state

    @app.post("/do/finished")
    def return_to_finished() -> Any:
        with live.change(_read(_Request).version):
            series.return_to_finished()
        return live.state


def _add_questions(app: Flask, live: LiveGame) -> None:
    """Add the routes that leave the game as it is: preview, position, hint, check and review.

    A slow one replies with its progress, and the page repeats the request until it has the answer.
    """

    @app.post("/do/preview")
    def preview() -> Any:
        asked = _read(_Group)
        table, game = live.position(asked.version, asked.at)
        return live_game.preview(game.view(table.seat), asked.origin, asked.group)

    @app.post("/do/position")
    def position() -> Any:
        asked = _read(_Earlier)
        return live_game.position(*live.position(asked.version, asked.at))

    @app.post("/do/hint")
    def hint() -> Any:
        return _answer_of(live.coach(_read(_Request).version, None, "hint", live_game.hints))

    @app.post("/do/check")
    def check() -> Any:
        asked = _read(_Move)
        judge = partial(live_game.check, move=asked.move)
        return _answer_of(live.coach(asked.version, asked.at or 0, asked.move, judge))

    @app.post("/do/review")
    def review() -> Any:
        return _answer_of(
            live.coach(_read(_Request).version, None, "review", live_game.review_data)
        )


def _answer_of(job: Job) -> Any:
    """Return the job's result if it comes soon, and else its progress with the status 202."""
    if job.is_done_within(_PATIENCE):
        return job.result()
    return {"progress": job.progress}, 202


def _add_guards(app: Flask) -> None:
    """Refuse requests from other sites, and answer each error with a message in JSON."""

    @app.before_request
    def refuse_other_sites() -> None:
        if request.origin not in (None, f"http://{request.host}"):
            raise Forbidden("Only the game's own page may ask.")

    @app.after_request
    def add_security_headers(response: Response) -> Response:
        response.headers.update({"Content-Security-Policy": _CONTENT_SECURITY_POLICY})
        response.cache_control.no_store = True
        return response

    @app.errorhandler(HTTPException)
    def refused(error: HTTPException) -> Any:
        return {"error": error.description}, error.code

    @app.errorhandler(MovedOn)
    def moved_on(error: MovedOn) -> Any:
        return {"error": "The game has moved on, perhaps in another tab. Nothing was changed."}, 409

    @app.errorhandler(InputError)
    @app.errorhandler(RunError)
    def failed(error: Exception) -> Any:
        return {"error": printable(str(error))}, 422 if isinstance(error, InputError) else 502
