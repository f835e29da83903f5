"""The routes of the page, and the guards around them."""

import threading
import uuid
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, TypeVar

from flask import Flask, Response, abort, request
from pydantic import Field
from werkzeug.exceptions import HTTPException

from takamatsu.errors import InputError, RunError, one_line, printable
from takamatsu.game.move import Move
from takamatsu.pages.documents import template
from takamatsu.pages.rulebook import rulebook
from takamatsu.plugins.entrants import built_in
from takamatsu.rules import notice, player_counts
from takamatsu.schema import Model, validate
from takamatsu.tools.play import state
from takamatsu.tools.play.person import LEVELS, GameWithPerson
from takamatsu.tools.play.sitting import Sitting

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
    at: int | None = None  # the number of a move of a finished game that is tried again


class _Move(_Group):
    destination: str

    @property
    def move(self) -> Move:
        return Move(self.origin, self.destination, self.group)


class _Earlier(_Request):
    at: int


# These mean the same whatever the opponents have done since the page was drawn.
_WHILE_OTHERS_MOVE = ("new", "undo", "finished")
Asked = TypeVar("Asked", bound=_Request)


class _Host:
    """Answers one request at a time. Reading `state` never waits for a thinking opponent."""

    def __init__(self, sitting: Sitting) -> None:
        self.sitting, self.lock = sitting, threading.Lock()
        self.menu = [*sitting.named, *map(built_in, LEVELS)]
        self.state: dict[str, Any] = {"version": 0, "server": uuid.uuid4().hex}
        self._persons_version = 1  # the first after the person's last change
        self._reviews: dict[Path, dict[str, Any]] = {}  # by the record's file
        self._publish()

    @property
    def table(self) -> GameWithPerson:
        if not self.sitting.table:
            raise InputError("No game has begun yet.")
        return self.sitting.table

    def _publish(self, failure: str = "") -> None:
        self.state = self.state | {
            "version": self.state["version"] + 1,
            "game": self.sitting.table and state.table_state(self.sitting.table),
            "has_finished_game": bool(self.sitting.finished),
            "failure": printable(failure),
        }

    def answer(self, action: str, form: type[Asked], act: Callable[[Asked], Any]) -> Any:
        """Carry out the request. An action that answers nothing has changed the game."""
        asked = validate(form, request.get_json(), "The request")
        if action == "replace" and asked.version == self.state["version"]:
            self.table.close()  # An opponent that hangs holds the lock until its process ends.
        if not self.lock.acquire(timeout=_PATIENCE):
            abort(503, "An opponent is still thinking. Wait, or let a built-in play on.")
        try:
            oldest = (
                self._persons_version if action in _WHILE_OTHERS_MOVE else self.state["version"]
            )
            if action == "replace" and self.state["failure"]:
                oldest -= 1  # Ending its process was a failure too.
            if not oldest <= asked.version <= self.state["version"]:
                abort(409, "The game has moved on, perhaps in another tab. Nothing was changed.")
            return self._carry_out(action, lambda: act(asked))
        finally:
            self.lock.release()

    def _carry_out(self, action: str, act: Callable[[], Any]) -> Any:
        try:
            if (answer := act()) is not None:
                return answer
            self._publish()
        except RunError as error:
            if action not in ("opponent", "move"):
                raise
            self._publish(failure=str(error))  # It stays until something is done about it.
        if action != "opponent":
            self._persons_version = self.state["version"]
        return self.state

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
        if self.table.out not in self._reviews or not self.table.game.is_over:
            self._reviews[self.table.out] = state.review_data(self.table)
        return self._reviews[self.table.out]

    def undo(self, _: _Request) -> None:
        self._reviews.pop(self.table.out, None)
        self.table.go_back()

    def page(self) -> str:
        sitting = self.sitting
        labels = [one_line(entrant.label) for entrant in sitting.named]
        labels += [name if name == level else f"{level} ({name})" for name, level in LEVELS.items()]
        setup = {
            "menu": labels,
            "named": len(sitting.named),
            "server": self.state["server"],
            "rules": {
                players: [one_line(text) for text in rulebook(sitting.rules, players)]
                for players in player_counts([sitting.rules])
            },
        }
        return template("tools/play/templates/play.html").render(
            title="Takamatsu",
            setup=setup | {"players": sitting.players, "seat": sitting.seat},
            notice=notice(sitting.rules),
        )


def make_app(sitting: Sitting) -> Flask:
    app, host = Flask(__name__, static_folder=None), _Host(sitting)
    app.config.update(MAX_CONTENT_LENGTH=MAX_REQUEST, TRUSTED_HOSTS=["127.0.0.1", "localhost"])
    app.json.sort_keys = False  # type: ignore[attr-defined]
    actions: dict[str, tuple[Any, Callable[[Any], Any]]] = {
        "new": (_NewGame, host.new_game),
        "preview": (_Group, lambda g: state.preview(host.table, g.origin, g.group, g.at)),
        "move": (_Move, lambda asked: host.table.play(asked.move)),
        "opponent": (_Request, host.opponent_moves),
        "replace": (_Request, lambda _: host.table.replace_opponent()),
        "hint": (_Request, lambda _: state.hints(host.table)),
        "undo": (_Request, host.undo),
        "review": (_Request, host.reviewed),
        "position": (_Earlier, lambda asked: state.position(host.table, asked.at)),
        "check": (_Move, lambda asked: state.check(host.table, asked.at or 0, asked.move)),
        "retry": (_Earlier, lambda asked: sitting.play_on_from(host.table, asked.at)),
        "finished": (_Request, lambda _: sitting.return_to_finished()),
    }
    app.add_url_rule("/", "page", host.page)
    app.add_url_rule("/state", "state", lambda: host.state)

    @app.post("/do/<action>")
    def do(action: str) -> Any:
        return host.answer(action, *actions.get(action) or abort(404))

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
