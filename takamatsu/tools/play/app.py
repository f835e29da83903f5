"""The routes of the page, and the guards around them."""

import threading
from collections.abc import Callable
from typing import Annotated, Any, TypeVar

from flask import Flask, Response, abort, request
from pydantic import Field
from werkzeug.exceptions import HTTPException

from takamatsu.errors import InputError, RunError, one_line, printable
from takamatsu.game.move import Move
from takamatsu.pages.documents import template
from takamatsu.plugins.entrants import built_in
from takamatsu.rules import notice, player_counts
from takamatsu.schema import Model, validate
from takamatsu.tools.play import state
from takamatsu.tools.play.person import LEVELS, GameWithPerson
from takamatsu.tools.play.sitting import Sitting
from takamatsu.tools.play.words import how_to_play

MAX_REQUEST = 64 << 10
_PATIENCE = 20  # seconds that a request waits for another one
_ONLY_ITSELF = (
    "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; "
    "img-src data:; connect-src 'self'; frame-ancestors 'none'"
)


class _Request(Model):
    version: int  # of the state that the page showed


class _NewGame(_Request):
    opponents: Annotated[tuple[int, ...], Field(min_length=1, max_length=4)]  # places in the menu
    seat: int


class _Group(_Request):
    origin: str
    group: dict[str, int]


class _Move(_Group):
    destination: str


class _Retry(_Request):
    move: int


Asked = TypeVar("Asked", bound=_Request)


class _Host:
    """Answers one request at a time. Reading `state` never waits for a thinking opponent."""

    def __init__(self, sitting: Sitting) -> None:
        self.sitting, self.lock = sitting, threading.Lock()
        self.menu = [*sitting.named, *map(built_in, LEVELS)]
        self.state: dict[str, Any] = {"version": 0}
        self.review: dict[str, Any] | None = None
        self.publish()

    @property
    def table(self) -> GameWithPerson:
        if not self.sitting.table:
            raise InputError("No game has begun yet.")
        return self.sitting.table

    def publish(self) -> None:
        game = self.sitting.table and state.table_state(self.sitting.table)
        self.state, self.review = {"version": self.state["version"] + 1, "game": game}, None

    def answer(self, form: type[Asked], act: Callable[[Asked], Any]) -> Any:
        """Carry out the request. An action that answers nothing has changed the game."""
        asked = validate(form, request.get_json(), "The request")
        if not self.lock.acquire(timeout=_PATIENCE):
            abort(503, "An opponent is still thinking. Wait, or stop the server with Ctrl-C.")
        try:
            if asked.version != self.state["version"]:
                abort(409, "The game has moved on, perhaps in another tab. Nothing was changed.")
            before = self.sitting.table and self.sitting.table.game
            try:
                answer = act(asked)
            finally:
                if before is not (self.sitting.table and self.sitting.table.game):
                    self.publish()
            return self.state if answer is None else answer
        finally:
            self.lock.release()

    def new_game(self, asked: _NewGame) -> None:
        if not set(asked.opponents) <= set(range(len(self.menu))):
            raise InputError("That opponent is not on the menu.")
        opponents = [self.menu[place] for place in asked.opponents]
        self.sitting.begin(len(opponents) + 1, opponents, asked.seat)

    def opponent_moves(self, _: _Request) -> None:
        if not self.table.waits_for_opponent:
            raise InputError("No opponent is to move.")
        self.table.opponent_moves()

    def reviewed(self, _: _Request) -> dict[str, Any]:
        self.review = self.review or state.review_data(self.table)
        return self.review

    def page(self) -> str:
        sitting = self.sitting
        labels = [one_line(entrant.label) for entrant in sitting.named]
        labels += [name if name == level else f"{level} ({name})" for name, level in LEVELS.items()]
        setup = {
            "menu": labels,
            "named": len(sitting.named),
            "counts": player_counts([sitting.rules]),
        }
        return template("tools/play/templates/play.html").render(
            title="Takamatsu",
            setup=setup | {"players": sitting.players, "seat": sitting.seat},
            how_to_play=how_to_play(sitting.rules),
            notice=notice(sitting.rules),
        )


def make_app(sitting: Sitting) -> Flask:
    app, host = Flask(__name__, static_folder=None), _Host(sitting)
    app.config.update(MAX_CONTENT_LENGTH=MAX_REQUEST, TRUSTED_HOSTS=["127.0.0.1", "localhost"])
    app.json.sort_keys = False  # type: ignore[attr-defined]
    actions: dict[str, tuple[Any, Callable[[Any], Any]]] = {
        "new": (_NewGame, host.new_game),
        "preview": (_Group, lambda asked: state.preview(host.table, asked.origin, asked.group)),
        "move": (_Move, lambda m: host.table.play(Move(m.origin, m.destination, m.group))),
        "opponent": (_Request, host.opponent_moves),
        "hint": (_Request, lambda _: state.hints(host.table)),
        "undo": (_Request, lambda _: host.table.go_back()),
        "review": (_Request, host.reviewed),
        "retry": (_Retry, lambda asked: sitting.try_again(host.table, asked.move)),
    }
    app.add_url_rule("/", "page", host.page)
    app.add_url_rule("/state", "state", lambda: host.state)

    @app.post("/do/<action>")
    def do(action: str) -> Any:
        return host.answer(*actions.get(action) or abort(404))

    @app.before_request
    def refuse_other_sites() -> None:
        if request.origin not in (None, f"http://{request.host}"):
            abort(403, "Only the game's own page may ask.")

    @app.after_request
    def keep_to_itself(response: Response) -> Response:
        response.headers.update({"Content-Security-Policy": _ONLY_ITSELF})
        response.cache_control.no_store = True
        return response

    @app.errorhandler(HTTPException)
    def refused(error: HTTPException) -> Any:
        return {"error": error.description}, error.code

    @app.errorhandler(InputError)
    @app.errorhandler(RunError)
    def failed(error: Exception) -> Any:
        return {"error": printable(str(error))}, 422 if isinstance(error, InputError) else 502

    return app
