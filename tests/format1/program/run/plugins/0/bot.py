import json
import sys

with open("tables/weights.json") as file:
    weights = json.load(file)

for line in sys.stdin:
    message = json.loads(line)
    if message["type"] == "move":
        worths = [sum(w * move[k] for k, w in weights.items()) for move in message["view"]["moves"]]
        print(json.dumps({"id": message["id"], "move": worths.index(max(worths))}), flush=True)
