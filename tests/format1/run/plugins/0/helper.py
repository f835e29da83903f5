def worth(move):
    return move.gain - move.rival_gain / 2
