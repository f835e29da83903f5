"""A bot that follows the player's guide."""

from takamatsu import Move, Strategy, View


class ByTheBook(Strategy):
    def choose(self, view: View) -> Move:
        sample = view.sample()

        def worth(move: Move) -> float:
            """Play the round out, with everyone else taking the most points on offer."""
            game = sample.copy()
            game.play(move)
            total = move.gain - 0.6 * move.rival_gain
            while not game.is_over and game.seat != view.seat:
                reply = max(game.moves, key=lambda m: m.gain - m.rival_gain / 3)
                is_mine = reply.scorer and view.seat_of(reply.scorer) == view.seat
                total += reply.rival_gain if is_mine else -0.4 * (reply.gain + reply.rival_gain)
                game.play(reply)
            return total + 0.6 * max((m.gain for m in game.moves), default=0)

        return max(view.moves, key=worth)
