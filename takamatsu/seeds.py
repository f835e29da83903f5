"""From the user's seed to the keys of the random streams."""

import hashlib
import secrets

MAX_SEED = 2**63 - 1


def fresh_seed() -> int:
    return secrets.randbelow(10**9)


def derive(seed: int, *purpose: object) -> int:
    """A key for one purpose. The hash is one-way, so a seat's key says nothing of the deal's."""
    text = " ".join(map(str, (seed, *purpose)))
    return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=8).digest()) >> 1
