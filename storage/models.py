"""The table of trained models. Their names ignore what the names of types ignore."""

from __future__ import annotations

import msgspec
import zstandard
from sqlalchemy import select

from mddb.errors import StorageError
from mddb.model.learned import Model
from mddb.model.validation import normalised
from mddb.model.vocabulary import key
from mddb.storage import schema
from mddb.storage.store import Store

_COLUMNS = schema.models.c


class StoredModels:
    def __init__(self, store: Store) -> None:
        self._store = store

    def names(self, *, attached: bool = False) -> list[str]:
        """Of all models, or of those attached to ingestion."""
        if not self._store.catalog.rows.get(schema.models.name):
            return []
        rows = self._store.read(select(_COLUMNS.name, _COLUMNS.attached).order_by(_COLUMNS.name))
        return [name for name, is_attached in rows if is_attached or not attached]

    def spelling(self, name: str) -> str | None:
        return next((each for each in self.names() if key(each) == key(name)), None)

    def get(self, name: str) -> Model | None:
        if (spelling := self.spelling(name)) is None:
            return None
        ((record,),) = self._store.read(select(_COLUMNS.record).where(_COLUMNS.name == spelling))
        try:
            return msgspec.msgpack.decode(zstandard.decompress(record), type=Model)
        except (msgspec.MsgspecError, zstandard.ZstdError) as error:
            raise StorageError(f"the model {name} is damaged: {error}") from error

    def all(self) -> dict[str, Model]:
        return {name: model for name in self.names() if (model := self.get(name))}

    def put(self, name: str, model: Model) -> None:
        """Store a model in place of any that has its name."""
        record = zstandard.compress(msgspec.msgpack.encode(normalised(model)))
        with self._store.atomic():
            self.remove(name)
            with self._store.writer() as writer:
                writer.add_model(name, model.attached is not None, record)

    def remove(self, name: str) -> None:
        with self._store.atomic():
            if spelling := self.spelling(name):
                with self._store.writer() as writer:
                    writer.remove_model(spelling)
