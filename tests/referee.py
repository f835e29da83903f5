"""The rules again, slow and literal, with nothing shared with the engine."""

from collections import Counter
from itertools import product


class Referee:
    def __init__(self, rules, players, colours, cards):
        """`rules` is a plain dict, and `cards` the (value, hidden) pairs in the order drawn."""
        self.rules, self.players, self.colours = rules, players, colours
        self.board = {room: Counter() for room in rules["exits"]}
        for colour in colours:
            usual, extra = (
                rules["samurai"][str(players)],
                rules["extra_samurai"].get(colour, [0, 0]),
            )
            at_home = dict(zip(rules["homes"][colour], map(sum, zip(usual, extra))))
            for room, count in rules["setup"].get(colour, at_home).items():
                self.board[room] += Counter({colour: count})
        start, head_start = (
            rules["scoring"]["start"] + [0] * len(colours),
            rules["scoring"]["head_start"],
        )
        self.markers = {c: points + head_start.get(c, 0) for c, points in zip(colours, start)}
        self.held = {colour: [] for colour in colours}
        self.pile = [(value, False) for value in rules["cards"]["open"]]
        self.pile += [(value, True) for value in rules["cards"]["hidden"]]
        self.coming, self.row, self.discards = iter(cards), [], []
        self.played, self.triggered = 0, False
        for _ in range(rules["cards"]["row"]):
            self.draw()

    @property
    def colour(self):
        return self.colours[self.played % len(self.colours)]

    def seat_of(self, colour):
        return self.colours.index(colour) % self.players

    def opposes(self, colour):
        if self.players == 2 and self.rules["two_players"]["partner_is_opponent"]:
            return colour != self.colour
        return self.seat_of(colour) != self.seat_of(self.colour)

    def destinations(self, room, size):
        rooms = {room}
        for _ in range(self.rules["steps"].get(room, size)):
            rooms = {following for at in rooms for following in self.rules["exits"][at]}
        return rooms

    def moves(self):
        rooms = [room for room, samurai in self.board.items() if samurai[self.colour]]
        shared = [room for room in rooms if any(map(self.opposes, self.board[room]))]
        if self.rules["movement"]["escort"] == "may":
            shared = []
        keep_one_from = self.rules["movement"]["keep_one_from"]
        if self.players == 2 and self.rules["two_players"]["escort_anywhere"] and shared:
            rooms = shared
        found = set()
        for room in rooms:
            samurai = self.board[room]
            for counts in product(*(range(count + 1) for count in samurai.values())):
                group = +Counter(dict(zip(samurai, counts)))
                if not group[self.colour]:
                    continue
                if room in shared and not any(map(self.opposes, group)):
                    continue
                if group == samurai and keep_one_from != "never" and group.total() >= keep_one_from:
                    continue
                ends = self.destinations(room, group.total())
                found |= {(room, end, frozenset(group.items())) for end in ends}
        return found

    def floored(self, points):
        floor = self.rules["scoring"]["floor"]
        return points if floor == "none" else max(points, floor)

    def arrivals(self, destination, group):
        homes = self.rules["homes"]
        return [c for c, count in group.items() if destination in homes[c] for _ in range(count)]

    def score_open(self, markers, colour, value):
        """Move the markers for an open card, and return what its taker gained."""
        others = [c for c in self.colours if c != colour]
        is_last = all(markers[colour] < markers[c] for c in others)
        points = value + (self.rules["scoring"]["catch_up"] if value > 0 and is_last else 0)
        before, markers[colour] = markers[colour], self.floored(markers[colour] + points)
        if value in self.rules["cards"]["steal"]:
            opponents = [c for c in others if self.seat_of(c) != self.seat_of(colour)]
            victim = max(opponents, key=markers.get)
            markers[victim] = self.floored(markers[victim] - value)
        return markers[colour] - before

    def gains(self, destination, group):
        """A move's gain and rival gain."""
        markers, values, mover = dict(self.markers), self.rules["cards"]["hidden"], self.colour
        markers[mover] = self.floored(markers[mover] + self.rules["bonus"].get(destination, 0))
        gains = [markers[mover] - self.markers[mover], 0]
        for colour, (value, hidden) in zip(self.arrivals(destination, group), self.row):
            gain = sum(values) / len(values) if hidden else self.score_open(markers, colour, value)
            gains[self.seat_of(colour) != self.seat_of(mover)] += gain
        return tuple(gains)

    def check_target(self, colour):
        shown = self.held[colour] if self.rules["scoring"]["reveal"] == "at-target" else []
        self.triggered |= self.markers[colour] + sum(shown) >= self.rules["scoring"]["target"]

    def draw(self):
        if not self.pile:
            self.pile, self.discards = self.discards, []
        if self.pile:
            card = next(self.coming)
            self.pile.remove(card)
            self.row.append(card)

    def play(self, origin, destination, group):
        self.board[origin] -= Counter(group)
        self.board[destination] += Counter(group)
        if bonus := self.rules["bonus"].get(destination):
            self.markers[self.colour] = self.floored(self.markers[self.colour] + bonus)
            self.check_target(self.colour)
        for colour in self.arrivals(destination, group):
            if not self.row:
                break
            value, hidden = card = self.row.pop(0)
            if hidden:
                self.held[colour].append(value)
            else:
                self.score_open(self.markers, colour, value)
                self.discards.append(card)
            self.check_target(colour)
            self.draw()
        self.played += 1

    def is_over(self):
        rounds, turn = divmod(self.played, len(self.colours))
        scoring = self.rules["scoring"]
        if self.triggered and scoring["finish"] == "at-once":
            return True
        return turn == 0 and (
            self.triggered or rounds in (scoring["max_rounds"], scoring["rounds"])
        )

    def is_last_round(self):
        scoring, this_round = self.rules["scoring"], self.played // len(self.colours) + 1
        return self.triggered or scoring["rounds"] == this_round

    def scores(self):
        scores = [0] * self.players
        for colour in self.colours:
            scores[self.seat_of(colour)] += self.markers[colour] + sum(self.held[colour])
        return scores

    def wins(self):
        scores = self.scores()
        best = [seat for seat, score in enumerate(scores) if score == max(scores)]
        ties = self.rules["scoring"]["ties"]
        markers = {
            s: sum(self.markers[c] for c in self.colours if self.seat_of(c) == s) for s in best
        }
        higher = [seat for seat in best if markers[seat] == max(markers.values())]
        winners = {
            "shared": best,
            "earlier-seat": best[:1],
            "later-seat": best[-1:],
            "higher-marker": higher,
        }[ties]
        return [(seat in winners) / len(winners) for seat in range(self.players)]
