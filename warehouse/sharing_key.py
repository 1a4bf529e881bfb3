"""The key between participants' IDs and the random ones of de-identified exports."""

import csv
import io
import secrets
from collections.abc import Container, Iterable, Mapping

from speechmart.keys import canonical_id
from speechmart.problems import InputError
from speechmart.text import decode_text
from speechmart.warehouse.layout import Layout, replacing

HEADER = ["participant_id", "shared_id"]
LETTERS = "BCDFGHJKLMNPQRSTVWXZ"  # no word or number can arise, so a spreadsheet changes nothing


def read_key(layout: Layout) -> dict[str, str]:
    if not layout.sharing_key.exists():
        return {}
    text = decode_text(layout.sharing_key.read_bytes())
    rows = [row for row in csv.reader(io.StringIO(text, newline="")) if any(row)]
    if rows[:1] != [HEADER] or {len(row) for row in rows} != {2}:
        raise InputError(f"{layout.sharing_key} must have just the columns {','.join(HEADER)}.")
    key = {name: shared for name, shared in rows[1:]}  # noqa: C416 - rows are lists
    if len(set(key.values()) - {""}) < len(rows) - 1:
        raise InputError(f"{layout.sharing_key} has an ID twice, or none in a row. Restore it.")
    return key


def _write_key(layout: Layout, key: Mapping[str, str]) -> None:
    with replacing(layout.sharing_key) as partial:
        partial.touch(0o600)
        if layout.sharing_key.exists():
            partial.chmod(layout.sharing_key.stat().st_mode)
        with partial.open("w", encoding="utf-8", newline="") as file:
            csv.writer(file, lineterminator="\n").writerows([HEADER, *key.items()])


def shared_ids(layout: Layout, participants: Iterable[str]) -> dict[str, str]:
    """Each participant's random ID. Those who have none yet are added to the key."""
    with layout.key_lock():
        key = read_key(layout)
        known, count = {canonical_id(name): shared for name, shared in key.items()}, len(key)
        found = {}
        for name in participants:
            if canonical_id(name) not in known:
                key[name] = "".join(secrets.choice(LETTERS) for _ in range(10))
                known[canonical_id(name)] = key[name]
            found[name] = known[canonical_id(name)]
        if len(key) > count:
            _write_key(layout, key)
    return found


def drop_from_key(layout: Layout, forgotten: Container[str]) -> None:
    with layout.key_lock():
        key = read_key(layout)
        kept = {name: shared for name, shared in key.items() if canonical_id(name) not in forgotten}
        if kept != key:
            _write_key(layout, kept)
