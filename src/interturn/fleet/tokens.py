"""Access tokens and browser sessions. Only their hashes are stored."""

import hashlib
import secrets
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Any, Literal

from sqlalchemy import Connection, bindparam, delete, exists, insert, or_, select, update

from interturn.core.errors import InputError
from interturn.core.types import Frozen
from interturn.fleet.database.schema import motors as motors_table
from interturn.fleet.database.schema import tokens
from interturn.fleet.store import Store, lock_fleet
from interturn.fleet.types import LARGEST_ID, ConflictError, NotFoundError, printable

Scope = Literal["admin", "operator", "ingest", "read"]
_INCLUDES: dict[Scope, tuple[Scope, ...]] = {
    "admin": ("admin", "operator", "ingest", "read"),
    "operator": ("operator", "read"),
    "ingest": ("ingest",),
    "read": ("read",),
}


class Token(Frozen):
    """An access token, without its secret."""

    id: int
    name: str
    scope: Scope
    created: datetime
    revoked: datetime | None
    motors: list[str] | None = None
    """The only motors for which it may send data. None stands for all."""

    def allows(self, needed: Scope) -> bool:
        return needed in _INCLUDES[self.scope]

    def covers(self, motor: str) -> bool:
        return self.motors is None or motor in self.motors


_FIELDS = select(*(tokens.c[name] for name in Token.model_fields))
_VALID = _FIELDS.where(
    tokens.c.revoked.is_(None),
    or_(tokens.c.expires.is_(None), tokens.c.expires > bindparam("now")),
)
_ONE = _VALID.where(tokens.c.digest == bindparam("digest"))
_MANY = _VALID.add_columns(tokens.c.digest).where(tokens.c.digest.in_(bindparam("digests", expanding=True)))
_CLAIMED = select(exists(tokens.select()) | exists(motors_table.select()))


def _digest(secret: str) -> str:
    # A secret has 256 random bits, so a slow hash would add nothing.
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def _issue(connection: Connection, **values: Any) -> str:
    secret = f"itn_{secrets.token_urlsafe(32)}"
    connection.execute(insert(tokens).values(digest=_digest(secret), **values))
    return secret


def create_token(store: Store, *, name: str = "", scope: Scope = "admin", motors: Sequence[str] | None = None) -> str:
    """Return a new secret, which cannot be shown again. An ingest token can be limited to some `motors`."""
    if scope not in _INCLUDES:
        raise InputError(f"A token's scope is one of {', '.join(_INCLUDES)}.", "scope")
    limit = {}
    if motors is not None:
        if scope != "ingest":
            raise InputError("Only an ingest token can be limited to some motors.", "scope")
        if isinstance(motors, str) or not motors:
            raise InputError("Give a list of at least one motor, or no limit at all.", "motors")
        limit["motors"] = sorted({printable(motor.strip(), 200) for motor in motors})
    with store.write() as connection:
        return _issue(connection, name=printable(name, 200), scope=scope, created=store.clock(), **limit)


def is_unclaimed(store: Store) -> bool:
    """Say whether the fleet is new: it has no motor, and has never had a token."""
    with store.connect() as connection:
        return not connection.scalar(_CLAIMED)


def create_first_token(store: Store, *, name: str = "") -> str:
    """Return the admin token of a new fleet. Of two who ask at once, one gets it."""
    with store.write() as connection:
        lock_fleet(connection)
        if connection.scalar(_CLAIMED):
            raise ConflictError("This fleet is set up already. Ask its administrator for a token.")
        return _issue(connection, name=printable(name, 200), scope="admin", created=store.clock())


def check_token(store: Store, secret: str) -> Token | None:
    """Return what a token or session allows, or None if it is unknown, revoked or expired."""
    with store.connect() as connection:
        row = connection.execute(_ONE, {"digest": _digest(secret), "now": store.clock()}).first()
    return Token(**row._mapping) if row else None


def check_tokens(store: Store, given: Sequence[str]) -> list[Token | None]:
    """Check many secrets with one query."""
    digests = {secret: _digest(secret) for secret in set(given)}
    with store.connect() as connection:
        rows = connection.execute(_MANY, {"digests": list(digests.values()), "now": store.clock()})
        found = {digest: Token(**dict(zip(Token.model_fields, row, strict=True))) for *row, digest in rows}
    return [found.get(digests[secret]) for secret in given]


def list_tokens(store: Store) -> list[Token]:
    with store.read() as connection:
        rows = connection.execute(_FIELDS.where(tokens.c.parent_id.is_(None)).order_by(tokens.c.id))
        return [Token(**row._mapping) for row in rows]


def revoke_token(store: Store, token_id: int) -> None:
    """Stop a token, and the sessions opened with it, at once."""
    with store.write() as connection:
        mine = or_(tokens.c.id == token_id, tokens.c.parent_id == token_id)
        revoke = update(tokens).where(mine).values(revoked=store.clock())
        if not 0 < token_id < LARGEST_ID or not connection.execute(revoke).rowcount:
            raise NotFoundError(f"There is no token {token_id}. Take its number from the list of tokens.")


def open_session(store: Store, token: Token, *, hours: float = 12) -> str:
    """Return a secret that stands for `token` for some hours, so that a browser need not keep the token."""
    now = store.clock()
    with store.write() as connection:
        connection.execute(delete(tokens).where(tokens.c.expires < now))
        # The row lock keeps a session from slipping past a revocation.
        held = select(tokens).where(tokens.c.id == token.id, tokens.c.revoked.is_(None)).with_for_update()
        parent = connection.execute(held).first()
        if parent is None:
            raise NotFoundError("That token is no longer valid. Ask for a new one.")
        return _issue(
            connection,
            name=parent.name,
            scope=parent.scope,
            motors=parent.motors,
            created=now,
            expires=parent.expires or now + timedelta(hours=hours),
            parent_id=parent.parent_id or parent.id,
        )


def close_session(store: Store, secret: str) -> None:
    with store.write() as connection:
        connection.execute(delete(tokens).where(tokens.c.digest == _digest(secret), tokens.c.parent_id.is_not(None)))
