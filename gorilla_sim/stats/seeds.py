"""Seeds for games that must be independent of those already played."""

from hashlib import sha256


def fresh_seed(seed: int, purpose: str) -> int:
    """Another seed, fixed by `seed` and `purpose`. Whatever a search picked is measured again on one of these."""
    digest = sha256(f"{seed}:{purpose}".encode()).digest()
    return int.from_bytes(digest[:8], "big") >> 1
