import takamatsu


class Advised(takamatsu.Strategy):
    def __init__(self, adviser, keepsakes):
        self.adviser = adviser
        self.keepsakes = keepsakes

    def choose(self, view):
        return self.adviser.choose(view)
