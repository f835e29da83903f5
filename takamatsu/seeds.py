"""Making a fresh seed, and deriving independent random keys from a seed."""

import hashlib
import secrets

MAX_SEED = 2**63 - 1


def fresh_seed() -> int:
    return secrets.randbelow(10**9)


def derive(seed: int, *purpose: object) -> int:
    """Return a 63-bit random key that is a hash of `seed` and `purpose`.

    The hash is one-way, so a strategy cannot work out the deal's key from its seat's.
    """
    text = " ".join(map(str, (seed, *purpose)))
    return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=8).digest()) >> 1
